#include "analysis/findings/rule_context.h"
#include "base/text.h"
#include "base/units.h"

namespace warptrace {
namespace {

// For traces that do not record loading: a launch that is slow at a kernel's first use, and not
// because the queue was full, for the kernel then starts at once.
std::vector<Index> slow_first_launches(const RuleContext& context) {
  constexpr Time kLongestLaunch = 2 * kMillisecond;
  const Trace& trace = context.trace;
  std::vector<bool> is_used(trace.strings.size());
  std::vector<Index> launches;
  for (const Operation& kernel : trace.operations) {
    const Work& work = trace.work_of(kernel);
    auto used = is_used[work.name];
    if (used || work.kind != WorkKind::kKernel || kernel.call == kNone) continue;
    used = true;
    const Call& call = trace.calls[kernel.call];
    if (context.kind_of(call) == CallKind::kKernelLaunch && duration(call) > kLongestLaunch &&
        kernel.start - call.end < kLongHostWork && call.start > context.run().start &&
        context.is_in_run(call))
      launches.push_back(kernel.call);
  }
  std::ranges::sort(launches);
  return launches;
}

}  // namespace

std::optional<Finding> lazy_loading(const RuleContext& context) {
  const Trace& trace = context.trace;
  if (!context.matters(context.idle(IdleCause::kModuleLoading) +
                       context.idle(IdleCause::kAllocation) + context.idle(IdleCause::kLaunch)))
    return std::nullopt;

  std::vector<std::vector<Interval>> loads(trace.threads.size());
  Instances instances(context);
  for (const Overhead& overhead : trace.overheads) {
    const bool loads_code =
        overhead.kind == OverheadKind::kModuleLoading || overhead.kind == OverheadKind::kCompiling;
    if (!loads_code || overhead.start < context.run().start ||
        overhead.start >= context.judged().end)
      continue;
    loads[overhead.thread].push_back({overhead.start, overhead.end});
    instances.add({overhead.start, overhead.end}, nullptr);
  }
  const std::vector<Index> first_launches =
      instances.count == 0 ? slow_first_launches(context) : std::vector<Index>();
  const auto is_load = [&](Index index) {
    const CallKind kind = context.kind_of(trace.calls[index]);
    return kind == CallKind::kModuleLoad ||
           (kind == CallKind::kFree && context.starts_library(index)) ||
           std::ranges::binary_search(first_launches, index);
  };
  for (const Index index : context.calls()) {
    const Call& call = trace.calls[index];
    if (is_load(index)) instances.add({call.start, call.end}, nullptr, &call);
  }
  if (!context.matters(instances.total)) return std::nullopt;

  const auto without_loading = [&](Index index) -> std::optional<Time> {
    if (is_load(index)) return 0;
    const Call& call = trace.calls[index];
    const std::vector<Interval>& own = loads[call.thread];
    Coverage loading;
    for (auto load = std::ranges::lower_bound(own, call.start, {}, &Interval::start);
         load != own.end() && load->start < call.end; ++load) {
      loading.add(load->start, std::min(load->end, call.end));
    }
    return loading.total() == 0 ? std::nullopt : std::optional(duration(call) - loading.total());
  };
  const bool is_inferred =
      instances.call != nullptr && context.kind_of(*instances.call) != CallKind::kModuleLoad;
  return context.estimate_saving(
      {.call_time = without_loading}, instances,
      {.message = is_inferred
                      ? concat("The GPU waited for first uses that look like code being loaded, "
                               "such as a ",
                               trace.text(instances.call->name), " of ",
                               format_duration(duration(instances.worst)))
                      : concat("The GPU waited while kernels were loaded or compiled at their "
                               "first use; the longest load took ",
                               format_duration(duration(instances.worst))),
       .fix = context.fix(Remedy::kWarmUp)});
}

}  // namespace warptrace
