#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/trace_view.h"

namespace warptrace {

// What a thread was in when a snapshot found its process silent.
struct ThreadPlace {
  std::uint32_t pid = 0;
  std::uint64_t tid = 0;
  std::string name;
  ThreadState state = ThreadState::kUnspecified;
  std::optional<SourceLine> line;  // the user's own, or else the innermost of Python's
  std::string inside;              // the CUDA call or the library function that it is in, or ""
  std::vector<SourceLine> python;  // both have the innermost frame first
  std::vector<SourceLine> native;
};

// A kernel or a copy that had not ended then.
struct UnfinishedWork {
  std::string name;
  std::uint32_t pid = 0;
  std::uint32_t stream = 0;
  std::optional<SourceLine> line;
};

// The step that a snapshot was taken for.
struct StalledStep {
  Interval span;  // from the run's start
  Time usual = 0;
  Time idle = 0;
  std::string kernel;  // that most of it went on, unless the GPU was mostly idle
  std::vector<LineShare> where;
};

// What a report says of a file that holds only a stretch of its run.
struct SnapshotSummary {
  std::string reason;  // as property::kSnapshot; "" for a flight recorder's own file
  bool began_late = false;
  Interval span;                     // from the run's start
  Time threads_time = 0;             // likewise
  std::vector<ThreadPlace> threads;  // those with a line first
  std::vector<UnfinishedWork> unfinished;
  std::optional<StalledStep> slow_step;
};

std::optional<SnapshotSummary> summarize_snapshot(const TraceView& view);

}  // namespace warptrace
