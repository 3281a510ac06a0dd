#include "analysis/findings/case.h"
#include "base/text.h"
#include "base/units.h"

namespace warptrace {

std::optional<Finding> default_stream(const Case& facts) {
  const Evidence held = held_up_by(facts, Dependencies::Reason::kDefaultStream);
  if (!facts.matters(held.total)) return std::nullopt;
  return facts.price(
      {.dropped_edges = Dependencies::Reason::kDefaultStream}, held,
      {.id = "default-stream",
       .message = concat(
           "Work on the default stream acts as a barrier between the other streams, and held up ",
           count_of(held.count, "kernel"), ", such as ", facts.name_of(*held.operation)),
       .fix = "Give that work a stream, or create the others with cudaStreamNonBlocking. This "
              "assumes that nothing relies on the barrier."});
}

}  // namespace warptrace
