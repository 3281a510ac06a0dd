#include "analysis/findings/rule_context.h"
#include "base/text.h"
#include "base/units.h"

namespace warptrace {

std::optional<Finding> launch_bound(const RuleContext& context) {
  constexpr std::uint64_t kMinKernels = 50;
  constexpr Time kPauseInAGraph = 150;
  const Trace& trace = context.trace;
  const auto is_launch = [&](Index call) {
    return context.kind_of(trace.calls[call]) == CallKind::kKernelLaunch;
  };

  // After a wait the GPU is dry however quick the launches are.
  std::vector<bool> was_awaited(trace.operations.size());
  std::vector<bool> waits(trace.calls.size());
  for (const Dependencies::HostWait& wait : context.dependencies.host_waits)
    was_awaited[wait.on] = waits[wait.call] = true;
  const auto follows_wait = [&](Index call) {
    const Index before = context.dependencies.previous_call[call];
    return before != kNone && waits[before];
  };

  // Kernels whose stream had run dry, shortly before.
  Instances late;
  for (Index index = 0; index < trace.operations.size(); ++index) {
    const Operation& kernel = trace.operations[index];
    const Index previous = context.dependencies.previous[index];
    if (previous == kNone || kernel.call == kNone || !is_launch(kernel.call)) continue;
    const Interval gap{trace.operations[previous].end, kernel.start};
    if (submit_time(trace, kernel) > gap.start && duration(gap) < kLongHostWork &&
        !was_awaited[previous])
      late.add(gap, &kernel);
  }
  if (late.count < kMinKernels || !context.matters(late.total)) return std::nullopt;

  const auto becomes_a_node = [&](Index call) {
    return is_launch(call) || context.kind_of(trace.calls[call]) == CallKind::kMemset;
  };
  // A launch that takes long is loading code or waiting for room, which a graph does not change.
  const auto launch_time = [&](Index call) {
    return becomes_a_node(call) && duration(trace.calls[call]) < kLongHostWork
               ? std::optional<Time>(0)
               : std::nullopt;
  };
  return context.estimate_saving(
      {.gpu_pause = kPauseInAGraph,
       .call_time = launch_time,
       .host_time =
           [&](Index call, Time recorded) {
             return becomes_a_node(call) && recorded < kLongHostWork && !follows_wait(call)
                        ? 0
                        : recorded;
           }},
      late,
      {.message =
           concat("The GPU finishes kernels faster than the host launches them: it ran dry before ",
                  count_of(late.count, "kernel"), ", for ",
                  format_duration(late.total / static_cast<Time>(late.count)), " on average"),
       .fix = "Replay them as a CUDA graph, or fuse them (torch.compile). Tracing itself slows "
              "launches, so an untraced run saves less."});
}

}  // namespace warptrace
