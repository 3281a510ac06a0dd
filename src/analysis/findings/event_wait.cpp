#include "analysis/findings/stream_waits.h"
#include "base/text.h"

namespace warptrace {

std::optional<Finding> event_wait(const RuleContext& context) {
  const StreamWaits waits(context, Dependencies::Reason::kEvent);
  const Instances held = waits.held_up();
  if (!context.matters(held.total)) return std::nullopt;
  return context.estimate_saving(
      waits.without_them(), held,
      {.message = concat("Waits for events of other streams held up ",
                         context.how_many(held.count, "kernel"), ", longest ",
                         context.name_of(*held.operation)),
       .fix = "Record each event right after the work that is really needed, and wait just before "
              "its result is used. The saving is that of needing no wait at all."});
}

}  // namespace warptrace
