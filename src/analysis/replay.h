#pragma once

#include <functional>
#include <optional>

#include "analysis/derived/dependencies.h"
#include "analysis/gpu_timings.h"
#include "analysis/intervals.h"

namespace warptrace {

// One change to the program. Whatever is left empty stays as it was recorded.
struct Scenario {
  // Whether `later` still has to wait for `earlier`, its predecessor in the stream. If not, it
  // still waits for the stream's last operation of its own sort (kernel or copy) when
  // `keeps_own_sort`.
  std::function<bool(const Operation& earlier, const Operation& later)> keeps_stream_order;
  bool keeps_own_sort = false;
  std::function<bool(const Dependencies::Edge&)> drops_edge;
  bool uploads_go_first = false;  // they need not wait for downloads that were issued earlier

  std::function<Time(const Operation&)> operation_time;  // 0 removes it
  std::optional<Time> gpu_pause;                         // between queued operations, at most

  // A call's new length. A call that has one no longer waits for the GPU.
  std::function<std::optional<Time>(Index call)> call_time;
  // The new length of the host's own work before a call.
  std::function<Time(Index call, Time recorded)> host_time;
};

// The host time in which a scenario applies.
struct ReplayedPart {
  Interval issued{-kForever, kForever};
  IntervalSet unchanged;  // within that
};

// Runs a part of the recorded program again on a model of the machine, and returns when its last
// operation ends. What was issued earlier keeps its times.
//
// The host keeps the gaps between its calls, and a blocking call ends as long after its operation
// as it did. The GPU starts an operation when it is launched and all that it depends on has ended.
// Kernels share the GPU by the part of its SMs that their grids cover, and copies of one direction
// take turns. Compare with the replay of an empty scenario, so that the model's errors cancel.
Time replay(const Trace& trace, const Dependencies& dependencies, const GpuTimings& timings,
            const Scenario& scenario, const ReplayedPart& part = {});

// The part of the GPU's SMs that a kernel has blocks for; 1 if that is not known.
double share_of_gpu(const Trace& trace, const Operation& kernel);

}  // namespace warptrace
