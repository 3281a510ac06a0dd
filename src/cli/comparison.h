// What `diff` and `view --diff` share.
#pragma once

#include <array>

#include "analysis/diff.h"
#include "cli/timeline_run.h"

namespace warptrace {

// The arguments for one of the two runs. Throws Error unless there are two.
std::array<FileArguments, 2> split_comparison(const FileArguments& both, std::string_view usage);

// Throws Error if it has neither GPU work nor samples.
void require_work(const FileArguments& run, const Report& report);

// Throws Error if they have nothing in common, or with `needs_work` only readings.
Diff compare_runs(const std::array<FileArguments, 2>& runs, const Report& before,
                  const Report& after, bool needs_work);

// With its report.
TimelineRun load_compared_timeline(const FileArguments& run, const TraceFiles& files);

// Calls `load`, and names the run in an error about its ranges.
auto naming_run(const FileArguments& run, const auto& load) try {
  return load();
} catch (const UnknownRange& error) {
  throw Error(run.names.front() + ": " + error.what(), error.fix());
}

}  // namespace warptrace
