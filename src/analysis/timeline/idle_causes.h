#pragma once

#include <array>
#include <vector>

#include "analysis/device_summary.h"
#include "analysis/timeline/dependencies.h"

namespace warptrace {

using IdleTimes = std::array<Time, kIdleCauseNames.size()>;

// Gives every nanosecond between a GPU's operations one cause: what the thread that launched the
// next operation was doing at that moment.
class IdleExplainer {
 public:
  IdleExplainer(const Trace& trace, const Dependencies& dependencies);

  // `next` is the operation that ends the gap.
  void explain(Interval gap, const Operation& next, IdleTimes& times) const;

  // All gaps, for each of the trace's devices.
  std::vector<IdleTimes> explain_all() const;

 private:
  void add_overhead(Overhead overhead);
  IdleCause cause_of(Index call) const;
  void paint(IdleTimes& times, Index thread, Interval stretch, IdleCause cause) const;

  const Trace& trace_;
  const Dependencies& dependencies_;
  std::vector<std::vector<Overhead>> overheads_;  // by thread, disjoint
  std::vector<IdleCause> copy_causes_;            // by call
};

}  // namespace warptrace
