#include <cmath>
#include <map>

#include "analysis/findings/rule_context.h"
#include "analysis/names.h"
#include "base/text.h"

namespace warptrace {
namespace {

std::string percent(std::optional<double> share) {
  return concat(std::llround(share.value_or(0)), "%");
}

std::string likely_cause(const CounterMeans& counters, Bound bound) {
  constexpr double kFewWarps = 25;
  constexpr double kBusyCache = 40;
  if (bound == Bound::kGrid)
    return concat("Only ", percent(counters.of(&CounterSample::sm_activity)),
                  " of the SMs have work");
  if (const auto cache = counters.of(&CounterSample::l2); cache > kBusyCache) {
    return concat(
        "The L2 cache runs at ", percent(cache),
        " of its bandwidth, as with accesses that are not coalesced, or data that fits into it");
  }
  if (const auto warps = counters.of(&CounterSample::occupancy); warps && *warps < kFewWarps)
    return concat("Its occupancy is only ", percent(warps), ", too little to hide latency");
  return "It may wait for scattered accesses, atomics or barriers, or be at a limit that is not "
         "sampled, such as shared memory or special functions";
}

bool is_a_librarys(const Trace& trace, StringId kernel) {
  return kind_of_kernel(demangle(trace.text(kernel))).its_class != KernelClass::kUnknownClass;
}

std::string command_of(const Trace& trace, const Operation& kernel) {
  const Process* recorder = recorder_of(trace);
  const Process& process =
      recorder != nullptr ? *recorder : trace.processes[trace.process_of(kernel)];
  return std::string(trace.text(process.identity.command));
}

}  // namespace

// How near a kernel can come to a limit depends on its code, so the saving is unknown.
std::optional<Finding> inefficient_kernel(const RuleContext& context) {
  constexpr Time kShortestJudged = 10 * kMicrosecond;  // others are mostly starting and ending
  const Trace& trace = context.trace;
  const KernelCounters& counters = context.view.kernel_counters();
  std::map<KernelPool, Instances> suspects;
  for (const auto& [pool, means] : counters.by_pool) {
    if (limits_of(means).value_or(KernelLimits()).is_far_from_both())
      suspects.emplace(pool, context);
  }
  if (suspects.empty()) return std::nullopt;
  for (const Index index : context.operations()) {
    const Operation& kernel = trace.operations[index];
    const auto suspect = suspects.find(pool_of(trace, kernel));
    if (suspect != suspects.end() && !context.communicates(kernel) &&
        duration(kernel) >= kShortestJudged)
      suspect->second.add({kernel.start, kernel.end}, &kernel);
  }
  // Little can be done about a library's kernel, so that has to matter more.
  std::erase_if(suspects, [&](const auto& one) {
    return one.second.total <= context.length() / (is_a_librarys(trace, one.first.name) ? 4 : 10);
  });
  if (suspects.empty()) return std::nullopt;
  const auto& [pool, launches] =
      *std::ranges::max_element(suspects, {}, [](const auto& one) { return one.second.total; });
  const Operation& worst = *launches.operation;
  const CounterMeans means = counters.by_pool.at(pool);
  const KernelLimits limits = limits_of(means).value_or(KernelLimits());
  return context.with_evidence(
      launches, {.message = concat(context.name_of(worst), " takes ",
                                   context.how_long(launches.total), " at ", percent(limits.memory),
                                   " of the DRAM bandwidth and ", percent(limits.compute),
                                   " of the compute limit. ", likely_cause(means, limits.bound)),
                 .fix = concat(is_a_librarys(trace, pool.name)
                                   ? "It is a library's kernel, so try another shape, layout or "
                                     "operator there. "
                                   : "",
                               "Nsight Compute shows what it waits for: ",
                               nsight_compute_command(label_of(trace, trace.work_of(worst)),
                                                      command_of(trace, worst)))});
}

}  // namespace warptrace
