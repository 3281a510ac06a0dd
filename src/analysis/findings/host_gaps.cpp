#include "analysis/findings/case.h"
#include "base/text.h"
#include "base/units.h"

namespace warptrace {

std::optional<Finding> host_gaps(const Case& facts) {
  const Trace& trace = facts.trace;
  if (!facts.matters(facts.idle(IdleCause::kHostBusy))) return std::nullopt;

  // Long stretches in which a process made no CUDA call at all.
  Evidence gaps;
  std::vector<Time> last_call_end(trace.processes.size(), kForever);
  for (const Call& call : trace.calls) {
    Time& last = last_call_end[trace.process_of(call)];
    const bool is_long =
        last != kForever && last >= facts.run().start && call.start - last >= kLongHostWork;
    if (is_long && call.start < facts.run().end) gaps.add({last, call.start}, nullptr, &call);
    last = last == kForever ? call.end : std::max(last, call.end);
  }
  if (gaps.call == nullptr || !facts.matters(gaps.total)) return std::nullopt;
  return facts.price(
      {.host_time = [](Index /*call*/,
                       Time recorded) { return recorded < kLongHostWork ? recorded : 0; }},
      gaps,
      {.id = "host-gaps",
       .message = concat(
           "The host was busy outside CUDA in ", count_of(gaps.count, "stretch", "stretches"), " (",
           format_duration(gaps.total), ")",
           gaps.count == 1 ? "" : ", the longest of " + format_duration(duration(gaps.worst)),
           " before a ", trace.text(gaps.call->name)),
       .fix = "Profile the CPU there, and move that work (loading data, logging) to another "
              "thread. The saving is that of hiding all of it."});
}

}  // namespace warptrace
