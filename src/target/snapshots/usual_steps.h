#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "analysis/percentiles.h"
#include "trace/recording_file.h"

namespace warptrace {

// How a process's loop runs when nothing is wrong.
struct UsualStep {
  Percentiles lengths;
  std::size_t operations = 0;    // in one step
  bool awaits_requests = false;  // so the time between steps is no stall
  std::set<std::string, std::less<>> kernels;
};

// Of the processes whose steps are found, as a report would find them, in about the last `bytes` of
// rows that are later than `since`. They must have gone on for `least`. Throws Error.
std::map<SourceId, UsualStep> find_usual_steps(const RecordingFile& file, Time since,
                                               std::uint64_t bytes, Time least);

}  // namespace warptrace
