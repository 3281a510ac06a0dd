// How every command turns its FILE... arguments into a Trace or a Report. Each may be a file of any
// format that we import, "-" for stdin, or a folder of traces. All of these throw Error.
#pragma once

#include <string>
#include <vector>

#include "analysis/report.h"
#include "cli/progress_bar.h"
#include "trace/trace.h"

namespace warptrace {

// All files in one trace, on one clock.
Trace load_trace(const std::vector<std::string>& arguments);

// Analyses one file at a time, so that it needs only the memory of the largest.
Report load_report(const std::vector<std::string>& arguments, const Selection& selection,
                   Depth depth = Depth::kCauses);

// What to call them in a heading.
std::string title_for(const std::vector<std::string>& arguments);

// Throws Error if writing to `output`, where "-" is stdout, would overwrite one of the files.
void protect_inputs(const std::vector<std::string>& files, const std::string& output);

// The steps of those, for commands that do more.

// Each file once, with folders replaced by the traces in them.
// Traces in a folder that end before their first event go to `unfinished`, if it is given.
std::vector<std::string> trace_files(const std::vector<std::string>& arguments,
                                     std::vector<std::string>* unfinished = nullptr);

// Moves the bar from 0 to `share`.
Trace load_files(const std::vector<std::string>& files, ProgressBar& bar, double share);

}  // namespace warptrace
