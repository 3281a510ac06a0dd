#include "analysis/findings/case.h"
#include "base/text.h"
#include "base/units.h"

namespace warptrace {

std::optional<Finding> event_wait(const Case& facts) {
  const Evidence held = held_up_by(facts, Dependencies::Reason::kEvent);
  if (!facts.matters(held.total)) return std::nullopt;
  return facts.price(
      {.dropped_edges = Dependencies::Reason::kEvent}, held,
      {.id = "event-wait",
       .message =
           concat("Waits for events of other streams held up ", count_of(held.count, "kernel"),
                  ", longest ", facts.name_of(*held.operation)),
       .fix = "Record each event right after the work that is really needed, and wait just before "
              "its result is used. The saving is that of needing no wait at all."});
}

}  // namespace warptrace
