#include "analysis/last_work.h"

#include <algorithm>

namespace warptrace {

Time LastWork::stuck_since(const Trace& trace) const {
  return std::max(finished_until, trace.calls[first_unfinished->call].start);
}

std::vector<LastWork> find_last_work(const Trace& trace) {
  std::vector<LastWork> by_process(trace.processes.size());
  for (const Operation& operation : trace.operations) {
    Time& until = by_process[trace.process_of(operation)].finished_until;
    until = std::max(until, operation.end);
  }
  for (const Operation& operation : trace.running) {
    const Operation*& first = by_process[trace.process_of(operation)].first_unfinished;
    if (operation.call != kNone && (first == nullptr || operation.call < first->call))
      first = &operation;
  }
  return by_process;
}

}  // namespace warptrace
