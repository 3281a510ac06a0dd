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

struct Lesson {
  std::map<SourceId, UsualStep> usual;  // of the processes whose steps were found
  bool was_cut_short = false;           // more rows might have shown more
};

// Finds the steps as a report would, in about the last `bytes` of rows that are later than `since`.
// They must have gone on for `least`. Throws Error.
Lesson find_usual_steps(const RecordingFile& file, Time since, std::uint64_t bytes, Time least);

}  // namespace warptrace
