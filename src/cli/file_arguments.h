// The options of the commands that read traces, and the loader as they use it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/options.h"
#include "cli/progress_bar.h"
#include "export/output_file.h"
#include "loader/loader.h"

namespace warptrace {

struct FileArguments {
  std::vector<std::string> names;
  std::string fields;
  Selection selection;

  // --from, --to, --range, --fields and the files.
  void declare(Options& options,
               const std::string& help =
                   "Traces or logs of any known format, folders of them, or - for stdin",
               int most = INT32_MAX);

  // --step and --no-steps.
  void declare_steps(Options& options);

  // Checks the options, and tells the user what is skipped in folders. Throws Error.
  TraceFiles find() const;
};

// A loader with the user's memory limit, which moves the bar from 0 to `share`.
Loader loader_with(ProgressBar& bar, double share = 1,
                   double times_events = MemoryLimit::kForReport);

// Throws Error if writing to `output`, where "-" is stdout, would overwrite one of the files.
void protect_inputs(const std::vector<std::string>& files, const std::string& output);

// Commits it, and tells the user.
void write_page(OutputFile& out, const std::string& name, const std::string& page);

}  // namespace warptrace
