#include "trace/lost_starts.h"

#include <algorithm>
#include <optional>

namespace warptrace {
namespace {

// Nothing if it encloses no such work, as when all the GPU's times are off.
std::optional<Time> end_of_enclosed_work(const TraceDraft& trace, std::size_t index) {
  const Operation& suspect = trace.operations[index];
  std::optional<Time> end;
  for (++index; index < trace.operations.size(); ++index) {
    const Operation& other = trace.operations[index];
    if (other.start >= suspect.end) break;
    if (other.stream != suspect.stream || other.end > suspect.end) continue;
    if (end || other.call < suspect.call) end = std::max(end.value_or(other.end), other.end);
  }
  return end;
}

}  // namespace

void repair_lost_starts(TraceDraft& trace) {
  Table<Operation>& operations = trace.operations;
  std::uint64_t repaired = 0;
  // Backwards, since a repaired one moves to a later place.
  for (std::size_t index = operations.size(); index-- > 0;) {
    Operation& operation = operations[index];
    if (operation.call == kNone ||
        operation.start >= trace.calls[operation.call].start - kMillisecond)
      continue;
    const std::optional<Time> free_from = end_of_enclosed_work(trace, index);
    if (!free_from) continue;
    operation.start = std::clamp(trace.calls[operation.call].end, *free_from, operation.end);
    std::rotate(&operation, &operation + 1,
                std::ranges::upper_bound(&operation + 1, operations.end(), operation.start, {},
                                         &Operation::start));
    ++repaired;
  }
  if (repaired == 0) return;
  trace.add_notice(
      "lost-starts",
      "The profiler lost the start of {count} operation(s). Each is taken to start as soon as "
      "its launch and its stream allowed.",
      repaired);
}

}  // namespace warptrace
