#include "trace/range_order.h"

#include <numeric>
#include <utility>

#include "base/merge_sort.h"

namespace warptrace {

std::vector<Index> ranges_outer_first(const Trace& trace) {
  std::vector<Index> order(trace.ranges.size());
  std::iota(order.begin(), order.end(), 0);
  sort_nearly_sorted(order, [&trace](Index index) {
    return std::pair(trace.ranges[index].start, -trace.ranges[index].end);
  });
  return order;
}

std::vector<Index> main_threads(const Trace& trace) {
  std::vector<Index> by_process(trace.processes.size(), kNone);
  for (Index thread = 0; thread < trace.threads.size(); ++thread) {
    const Index process = trace.threads[thread].process;
    if (trace.threads[thread].id == trace.processes[process].identity.pid)
      by_process[process] = thread;
  }
  return by_process;
}

}  // namespace warptrace
