#pragma once

#include <array>
#include <vector>

#include "analysis/device_summary.h"
#include "analysis/timeline/dependencies.h"

namespace warptrace {

using IdleTimes = std::array<Time, kIdleCauseNames.size()>;

// Calls visit(gap, index of the operation that ends it) for each gap in a GPU's work.
void for_each_gap(const Trace& trace, const auto& visit) {
  std::vector<Time> busy_until(trace.devices.size(), -kForever);
  for (Index index = 0; index < trace.operations.size(); ++index) {
    const Operation& operation = trace.operations[index];
    Time& until = busy_until[trace.device_of(operation)];
    if (until != -kForever && until < operation.start)
      visit(Interval{until, operation.start}, index);
    until = std::max(until, operation.end);
  }
}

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
