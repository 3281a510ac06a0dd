// How every command turns its FILE... arguments into a Trace or a Report. Each may be a file of any
// format that we import, "-" for stdin, or a folder of traces. All of these throw Error.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/report.h"
#include "cli/options.h"
#include "cli/progress_bar.h"
#include "trace/wtr_excerpt.h"

namespace warptrace {

struct FileArguments {
  std::vector<std::string> names;
  std::string fields;
  std::vector<std::string> unfinished;  // traces in a folder that end before their first event

  void declare(Options& options,
               const std::string& help =
                   "Traces or logs of any known format, folders of them, or - for stdin",
               int most = INT32_MAX);
};

// Declares --from, --to and --range.
void declare_selection(Options& options, Selection& selection);

// Analyses one file at a time, so that it needs only the memory of the largest.
Report load_report(const FileArguments& arguments, const Selection& selection,
                   Depth depth = Depth::kCauses);

struct TraceToDraw {
  Trace trace;  // of all files, with nothing trimmed
  // As load_report()'s. It is missing where it is simply the report on all of `trace`.
  std::optional<Report> report;
};

TraceToDraw load_to_draw(const FileArguments& arguments, const Selection& selection, Depth depth);

// What to call them in a heading.
std::string title_for(const std::vector<std::string>& arguments);

// Throws Error if writing to `output`, where "-" is stdout, would overwrite one of the files.
void protect_inputs(const std::vector<std::string>& files, const std::string& output);

// The steps of those, for commands that do more.

// Each file once, with folders replaced by the traces in them.
FileArguments trace_files(const FileArguments& arguments);

// Leaves out a file with the same events as another, and says so.
FileArguments without_repeats(FileArguments files);

// Moves the bar from 0 to `share`.
void import_files(const FileArguments& files, BatchSink& sink, ProgressBar& bar, double share,
                  TimeWindow window = {});

// The same, into one trace on one clock.
Trace load_files(const FileArguments& files, ProgressBar& bar, double share,
                 TimeWindow window = {});

}  // namespace warptrace
