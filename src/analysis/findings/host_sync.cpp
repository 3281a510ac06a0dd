#include "analysis/findings/case.h"
#include "base/text.h"
#include "base/units.h"

namespace warptrace {

std::optional<Finding> host_sync(const Case& facts) {
  const Trace& trace = facts.trace;
  const auto is_plain_wait = [&](Index index) {
    const Call& call = trace.calls[index];
    return facts.kind_of(call) == CallKind::kWait && facts.is_in_run(call) &&
           !facts.serves_read_back(index);
  };
  Evidence waits;
  Index last = kNone;
  for (const Dependencies::HostWait& wait : facts.dependencies.host_waits) {
    const Call& call = trace.calls[wait.call];
    const Operation& awaited = trace.operations[wait.on];
    if (wait.call == last || awaited.end <= call.start || !is_plain_wait(wait.call)) continue;
    waits.add({call.start, call.end}, &awaited, &call);
    last = wait.call;
  }
  if (waits.call == nullptr || !facts.matters(waits.total)) return std::nullopt;
  return facts.price(
      {.call_time =
           [&](Index call) { return is_plain_wait(call) ? std::optional<Time>(0) : std::nullopt; }},
      waits,
      {.id = "host-sync",
       .message = concat("The host stopped launching for ", count_of(waits.count, "wait"), " (",
                         format_duration(waits.total), "), longest in ",
                         trace.text(waits.call->name), " for ", facts.name_of(*waits.operation)),
       .fix = "Wait once at the end, and order streams with events. This assumes that the host "
              "needs no result in between."});
}

}  // namespace warptrace
