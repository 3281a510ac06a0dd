#include "analysis/findings/stream_waits.h"
#include "base/text.h"

namespace warptrace {

std::optional<Finding> default_stream(const RuleContext& context) {
  const StreamWaits waits(context, Dependencies::Reason::kDefaultStream);
  const Instances held = waits.held_up();
  if (!context.matters(held.total)) return std::nullopt;
  return context.estimate_saving(
      waits.without_them(), held,
      {.message = concat(
           "Work on the default stream acts as a barrier between the other streams, and held up ",
           context.how_many(held.count, "kernel"), ", such as ", context.name_of(*held.operation)),
       .fix = "Give that work a stream, or create the others with cudaStreamNonBlocking. This "
              "assumes that nothing relies on the barrier."});
}

}  // namespace warptrace
