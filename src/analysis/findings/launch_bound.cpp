#include <utility>

#include "analysis/findings/rule_context.h"
#include "base/text.h"
#include "base/units.h"

namespace warptrace {
namespace {

// The kernels whose stream had run dry, shortly before.
struct LateKernels {
  Instances instances;
  Time closable = 0;  // their gaps, and all other short ones
  std::uint64_t single_kernels = 0;
  std::uint64_t graphed_kernels = 0;

  explicit LateKernels(const RuleContext& context) : instances(context) {
    const Trace& trace = context.trace;
    const Time long_work = context.long_host_work();
    // After a wait the GPU is dry however quick the launches are.
    std::vector<bool> was_awaited(trace.operations.size());
    for (const Dependencies::HostWait& wait : context.dependencies.host_waits)
      was_awaited[wait.on] = true;
    // A graph has to load its kernels too.
    const IntervalSet& preparing = context.view.code_preparation().all();

    for (const Index index : context.operations()) {
      const Operation& kernel = trace.operations[index];
      const Index previous = context.dependencies.previous[index];
      const Interval gap{previous == kNone ? kernel.start : trace.operations[previous].end,
                         kernel.start};
      accumulate(closable, std::clamp<Time>(duration(gap), 0, long_work));
      if (kernel.call == kNone || !computes(trace.work_of(kernel).kind)) continue;
      const Call& call = trace.calls[kernel.call];
      const bool is_single = context.kind_of(call) == CallKind::kKernelLaunch;
      ++(is_single ? single_kernels : graphed_kernels);
      if (is_single && previous != kNone && submit_time(trace, kernel) > gap.start &&
          duration(gap) < long_work && !was_awaited[previous] &&
          preparing.length_in({call.start, call.end}) == 0)
        instances.add(gap, &kernel);
    }
  }
};

}  // namespace

std::optional<Finding> launch_bound(const RuleContext& context) {
  constexpr std::uint64_t kMinKernels = 4;  // that a graph could be made of
  const Trace& trace = context.trace;
  const LateKernels found(context);
  Instances late = found.instances;
  if (late.count < kMinKernels || !context.matters(late.total)) return std::nullopt;
  const Time mean_gap = std::exchange(late.total, found.closable) / static_cast<Time>(late.count);

  std::vector<bool> waits(trace.calls.size());
  for (const Dependencies::HostWait& wait : context.dependencies.host_waits)
    waits[wait.call] = true;
  const auto follows_wait = [&](Index call) {
    const Index before = context.dependencies.previous_call[call];
    return before != kNone && waits[before];
  };
  const Time long_work = context.long_host_work();
  // What only orders the work becomes an edge of the graph.
  const auto joins_the_graph = [&](Index call) {
    const CallKind kind = context.kind_of(trace.calls[call]);
    return kind == CallKind::kKernelLaunch || kind == CallKind::kMemset ||
           kind == CallKind::kEventRecord || kind == CallKind::kStreamWait ||
           kind == CallKind::kHostFunction ||
           (kind == CallKind::kCopy && !waits[call] && !context.serves_read_back(call));
  };
  // A launch that takes long is loading code or waiting for room, which a graph does not change.
  const auto launch_time = [&](Index call) {
    return joins_the_graph(call) && duration(trace.calls[call]) < kLongHostWork
               ? std::optional<Time>(0)
               : std::nullopt;
  };
  const bool is_mostly_graphed = found.graphed_kernels > found.single_kernels ||
                                 (found.graphed_kernels > 0 && context.may_have(WorkKind::kGraph));
  return context.estimate_saving(
      {.gpu_pause = context.timings.pause_in_graph,
       .call_time = launch_time,
       .host_time =
           [&](Index call, Time recorded) {
             return joins_the_graph(call) && recorded < long_work && !follows_wait(call) ? 0
                                                                                         : recorded;
           }},
      late,
      {.message = concat(
           is_mostly_graphed
               ? "Most work is replayed as graphs, but the rest is launched too slowly: the GPU"
               : "The GPU finishes kernels faster than the host launches them: it",
           " ran dry before ", context.how_many(late.count, "kernel"), ", for ",
           format_duration(mean_gap), " on average"),
       .fix = context.fix(found.graphed_kernels > 0 ? Remedy::kGraphTheRest : Remedy::kUseGraphs) +
              " This assumes that all launches go; tracing slows them, so an untraced run saves "
              "less."});
}

}  // namespace warptrace
