// What `diff` and `view --diff` share.
#pragma once

#include <array>

#include "analysis/compared_runs.h"
#include "cli/file_arguments.h"
#include "view/timeline_run.h"

namespace warptrace {

// The arguments for one of the two runs. Throws Error unless there are two.
std::array<FileArguments, 2> split_comparison(const FileArguments& both, std::string_view usage);

inline ComparedRun compared(const FileArguments& run, const Report& report) {
  return {run.names.front(), run.selection, report};
}

// With its report.
TimelineRun load_compared_timeline(const FileArguments& run, const TraceFiles& files);

// Calls `load`, and names the run in an error about its ranges.
auto naming_run(const FileArguments& run, const auto& load) try {
  return load();
} catch (const UnknownRange& error) {
  throw Error(run.names.front() + ": " + error.what(), error.fix());
}

}  // namespace warptrace
