#include "analysis/findings/case.h"
#include "base/text.h"
#include "base/units.h"

namespace warptrace {

std::optional<Finding> alloc_in_loop(const Case& facts) {
  constexpr std::uint64_t kFewestFrees = 3;  // a cache that grows only allocates
  const Trace& trace = facts.trace;
  if (!facts.matters(facts.idle(IdleCause::kAllocation))) return std::nullopt;
  const auto manages_memory = [&](Index index) {
    const Call& call = trace.calls[index];
    const CallKind kind = facts.kind_of(call);
    return (kind == CallKind::kAllocate || kind == CallKind::kFree) && facts.is_in_run(call) &&
           !facts.starts_library(index);
  };
  Evidence calls;
  std::uint64_t frees = 0;
  for (Index index = 0; index < trace.calls.size(); ++index) {
    if (!manages_memory(index)) continue;
    const Call& call = trace.calls[index];
    calls.add({call.start, call.end}, nullptr, &call);
    frees += facts.kind_of(call) == CallKind::kFree ? 1U : 0U;
  }
  if (frees < kFewestFrees) return std::nullopt;
  return facts.price(
      {.call_time =
           [&](Index call) {
             return manages_memory(call) ? std::optional<Time>(0) : std::nullopt;
           }},
      calls,
      {.id = "alloc-in-loop",
       .message = concat("Memory was allocated or freed ", count_of(calls.count, "time"),
                         " between kernels (", format_duration(calls.total), "), longest in ",
                         trace.text(calls.call->name)),
       .fix = "Allocate once and reuse the memory, or use cudaMallocAsync. A plain cudaFree also "
              "waits for the GPU."});
}

}  // namespace warptrace
