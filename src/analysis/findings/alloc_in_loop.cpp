#include "analysis/findings/rule_context.h"
#include "base/text.h"
#include "base/units.h"

namespace warptrace {

std::optional<Finding> alloc_in_loop(const RuleContext& context) {
  constexpr std::uint64_t kMinFrees = 3;  // a cache that grows only allocates
  const Trace& trace = context.trace;
  if (!context.matters(context.idle(IdleCause::kAllocation))) return std::nullopt;
  const auto manages_memory = [&](Index index) {
    const Call& call = trace.calls[index];
    const CallKind kind = context.kind_of(call);
    return (kind == CallKind::kAllocate || kind == CallKind::kFree) && context.is_in_run(call) &&
           !context.starts_library(index);
  };
  Instances calls;
  std::uint64_t frees = 0;
  for (Index index = 0; index < trace.calls.size(); ++index) {
    if (!manages_memory(index)) continue;
    const Call& call = trace.calls[index];
    calls.add({call.start, call.end}, nullptr, &call);
    frees += context.kind_of(call) == CallKind::kFree ? 1U : 0U;
  }
  if (frees < kMinFrees) return std::nullopt;
  return context.estimate_saving(
      {.call_time =
           [&](Index call) {
             return manages_memory(call) ? std::optional<Time>(0) : std::nullopt;
           }},
      calls,
      {.message = concat("Memory was allocated or freed ", count_of(calls.count, "time"),
                         " between kernels (", format_duration(calls.total), "), longest in ",
                         trace.text(calls.call->name)),
       .fix = "Allocate once and reuse the memory, or use cudaMallocAsync. A plain cudaFree also "
              "waits for the GPU."});
}

}  // namespace warptrace
