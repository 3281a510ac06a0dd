#pragma once

#include <array>
#include <vector>

#include "analysis/derived/dependencies.h"
#include "analysis/derived/gaps.h"
#include "analysis/device_summary.h"

namespace warptrace {

using IdleTimes = std::array<Time, kIdleCauseNames.size()>;

// Gives every nanosecond between a GPU's operations one cause: what the thread that launched the
// next operation was doing at that moment.
//
// It has no gaps for a GPU of which a selection has left work out, since those are not idle time.
class IdleCauses {
 public:
  IdleCauses(const Trace& trace, const Dependencies& dependencies);

  bool covers(Index device) const { return !omits_work_[device]; }
  const IdleTimes& total(Index device) const { return totals_[device]; }
  // By device, of the gaps before the operations that start in `span`, as far as they lie in it.
  std::vector<IdleTimes> totals_in(Interval span) const;

  // Calls visit(gap, index of the operation that ends it, its main cause).
  void for_each(const auto& visit) const {
    for_each_gap(trace_, [&](Interval gap, Index next) {
      if (covers(trace_.device_of(trace_.operations[next]))) visit(gap, next, main_causes_[next]);
    });
  }

  // All the causes of one gap. `next` is the operation that ends it.
  IdleTimes explain(Interval gap, const Operation& next) const;

 private:
  // What a thread did from its first call up to the start of this one.
  struct Checkpoint {
    Time start;
    Index call;
    IdleTimes times;
  };

  void add_overhead(Overhead overhead);
  void add_checkpoints();
  const Checkpoint& skip_back(Index call, Time limit, IdleTimes& times) const;
  IdleCause cause_of(Index call) const;
  void paint(IdleTimes& times, Index thread, Interval stretch, IdleCause cause) const;

  const Trace& trace_;
  const Dependencies& dependencies_;
  std::vector<std::vector<Overhead>> overheads_;      // by thread, disjoint
  std::vector<bool> omits_work_;                      // by device
  std::vector<IdleTimes> totals_;                     // by device
  Table<IdleCause> main_causes_;                      // by operation, of the gap before it
  std::vector<std::vector<Checkpoint>> checkpoints_;  // by thread
  std::vector<bool> is_checkpoint_;                   // by call
};

}  // namespace warptrace
