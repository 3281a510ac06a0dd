#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "trace/trace.h"

namespace warptrace {

// Follows the operations in order, and tells which time before each was idle. Nothing is known of a
// GPU during a pause in the recording, nor while it may still have run what was launched then.
class GapFinder {
 public:
  struct Gap {
    Interval unrecorded;
    Interval idle;  // it follows the first; either may be empty
  };

  explicit GapFinder(const Trace& trace);

  Gap before(const Operation& operation) {
    Gpu& gpu = gpus_[trace_.device_of(operation)];
    const Time until = std::exchange(gpu.busy_until, std::max(gpu.busy_until, operation.end));
    const Time known_from = gpu.pauses.empty() ? until : end_of_pauses(gpu, operation);
    if (until == -kForever || until >= operation.start) return {};
    const Time resumed = std::clamp(known_from, until, operation.start);
    return {{until, resumed}, {resumed, operation.start}};
  }

 private:
  struct Gpu {
    Time busy_until = -kForever;
    std::vector<Interval> pauses;  // of the processes that use it
    std::size_t begun = 0;         // before the last operation started
    std::size_t passed = 0;        // before it was launched
    Time paused_until = -kForever;
  };

  Time end_of_pauses(Gpu& gpu, const Operation& next) const;

  const Trace& trace_;
  std::vector<Gpu> gpus_;
};

// Calls visit(gap, index of the operation that ends it) for each idle gap in a GPU's work.
void for_each_gap(const Trace& trace, const auto& visit) {
  GapFinder gaps(trace);
  for (Index index = 0; index < trace.operations.size(); ++index) {
    if (const Interval idle = gaps.before(trace.operations[index]).idle; idle.start < idle.end)
      visit(idle, index);
  }
}

}  // namespace warptrace
