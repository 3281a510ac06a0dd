#include "analysis/findings/rule_context.h"
#include "base/text.h"
#include "base/units.h"

namespace warptrace {
namespace {

// Libraries call cudaFree(nullptr) to start CUDA. A real one costs about what the allocation does.
bool freed_nothing(const Trace& trace, Index free, Index allocation) {
  return free_waits_for_device(trace.text(trace.calls[free].name)) &&
         duration(trace.calls[free]) < duration(trace.calls[allocation]) / 1000;
}

// The calls that reusing memory would spare: frees that an allocation undoes later, and those
// allocations. A cache that grows only allocates, and a program that winds down only frees.
struct Churn {
  std::vector<bool> is_spared;  // by call
  std::uint64_t rounds = 0;     // of allocating again, with launches in between

  explicit Churn(const RuleContext& context) : is_spared(context.trace.calls.size()) {
    std::vector<Index> frees;
    bool has_launched = true;
    for (const Index index : context.calls()) {
      const CallKind kind = context.kind_of(context.trace.calls[index]);
      has_launched |= launches_kernels(kind);
      if (kind == CallKind::kFree && !context.starts_library(index)) frees.push_back(index);
      if (kind != CallKind::kAllocate || frees.empty()) continue;
      const Index free = frees.back();
      frees.pop_back();
      if (freed_nothing(context.trace, free, index)) continue;
      is_spared[index] = is_spared[free] = true;
      rounds += std::exchange(has_launched, false) ? 1U : 0U;
    }
  }
};

}  // namespace

std::optional<Finding> alloc_in_loop(const RuleContext& context) {
  constexpr std::uint64_t kMinRounds = 3;
  const Trace& trace = context.trace;
  if (!context.matters(context.idle(IdleCause::kAllocation))) return std::nullopt;
  const Churn churn(context);
  if (churn.rounds < kMinRounds) return std::nullopt;
  Instances calls(context);
  for (const Index index : context.calls()) {
    const Call& call = trace.calls[index];
    if (churn.is_spared[index]) calls.add({call.start, call.end}, nullptr, &call);
  }
  if (calls.call == nullptr) return std::nullopt;
  const std::string_view longest = trace.text(calls.call->name);
  return context.estimate_saving(
      {.call_time =
           [&](Index call) {
             return churn.is_spared[call] ? std::optional<Time>(0) : std::nullopt;
           }},
      calls,
      {.message = concat("Memory was freed and allocated again in ", context.tally(calls, "call"),
                         ", longest in ", longest),
       .fix = context.fix(contains(longest, "Async") ? Remedy::kKeepPool : Remedy::kReuseMemory)});
}

}  // namespace warptrace
