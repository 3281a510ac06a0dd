#include "trace/impossible_times.h"

#include <utility>

#include "base/text.h"
#include "base/units.h"

namespace warptrace {
namespace {

// Some versions of CUPTI deliver a buffer twice. Nodes of one graph launch can be truly alike.
std::uint64_t remove_repeated_operations(const TimeCheck& check) {
  TraceDraft& trace = check.trace;
  std::vector<Operation> previous(trace.streams.size());
  const std::size_t count = trace.operations.size();
  trace.operations.erase_if([&](const Operation& operation) {
    const Operation before = std::exchange(previous[operation.stream], operation);
    return operation.correlation == before.correlation && operation.correlation != 0 &&
           operation.start == before.start && operation.end == before.end &&
           operation.work == before.work && duration(operation) > 0 &&
           !check.is_in_graph(operation);
  });
  return count - trace.operations.size();
}

}  // namespace

void repair_impossible_times(TraceDraft& trace) {
  const bool has_mixed_streams = std::ranges::any_of(trace.notices, [&](const Notice& notice) {
    return trace.text(notice.id) == "merged-processes";
  });
  if (trace.operations.empty() || has_mixed_streams) return;
  TimeCheck check{.trace = trace};
  const std::uint64_t repeated = remove_repeated_operations(check);
  shorten_overtaken_work(check);
  check_against_waits(check);
  count_overlaps(check);

  if (repeated > 0) {
    trace.add_notice("repeated-records",
                     "{count} operation(s) are in the trace twice, and are counted once.",
                     repeated);
  }
  const auto report = [&trace](const Contradictions& found, const char* before, const char* after) {
    if (found.count == 0) return;
    trace.add_notice("impossible-times",
                     concat("{count} operation(s) ", before, format_duration(found.worst), after),
                     found.count);
  };
  report(check.shortened,
         "cannot have lasted as long as the trace says, since later work of their stream ran or a "
         "wait for them returned meanwhile. They were shortened to fit, by up to ",
         ". Record the run again if they matter.");
  report(check.overlapping, "start up to ",
         " before earlier work of their stream ends, which their launch does not allow. The "
         "trace's times are wrong, so record the run again.");
  report(check.late, "end up to ",
         " after a wait for them had returned. Either the trace's times are wrong, or the program "
         "waited for another GPU or stream than the one with its work.");
}

}  // namespace warptrace
