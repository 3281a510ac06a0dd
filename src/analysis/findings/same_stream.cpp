#include "analysis/findings/rule_context.h"
#include "base/text.h"
#include "base/units.h"

namespace warptrace {
namespace {

// Shorter kernels are bound by their launches, on any number of streams.
constexpr Time kShortest = 20 * kMicrosecond;
// More different kernels than this on one stream are a chain of dependent steps, as in a model.
constexpr std::size_t kMaxNames = 4;

}  // namespace

std::optional<Finding> same_stream(const RuleContext& context) {
  const Trace& trace = context.trace;
  std::vector<std::vector<StringId>> names(trace.streams.size());
  for (const Operation& operation : trace.operations) {
    const Work& work = trace.work_of(operation);
    std::vector<StringId>& seen = names[operation.stream];
    if (work.kind == WorkKind::kKernel && seen.size() <= kMaxNames &&
        std::ranges::find(seen, work.name) == seen.end())
      seen.push_back(work.name);
  }
  const auto could_share = [&](const Operation& operation) {
    const Work& work = trace.work_of(operation);
    return duration(operation) >= kShortest && work.kind == WorkKind::kKernel &&
           work.graph_node == 0 && operation.call != kNone && !context.communicates(operation) &&
           names[operation.stream].size() <= kMaxNames && share_of_gpu(trace, operation) <= 0.5;
  };
  const auto could_overlap = [&](const Operation& earlier, const Operation& later) {
    return could_share(later) && could_share(earlier);
  };

  Instances queued;
  for (Index index = 0; index < trace.operations.size(); ++index) {
    const Index previous = context.dependencies.previous[index];
    const Operation& operation = trace.operations[index];
    if (previous == kNone || !could_overlap(trace.operations[previous], operation)) continue;
    const Interval wait{std::max(submit_time(trace, operation), trace.operations[previous].start),
                        trace.operations[previous].end};
    if (duration(wait) > 0) queued.add(wait, &operation);
  }
  if (queued.operation == nullptr || !context.matters(queued.total)) return std::nullopt;
  return context.estimate_saving(
      {.keeps_stream_order = std::not_fn(could_overlap)}, queued,
      {.message =
           concat(count_of(queued.count, "kernel"),
                  " waited behind another in the same stream although the GPU had room, such as ",
                  context.name_of(*queued.operation)),
       .fix =
           "If they are independent, which a trace cannot show, launch them on separate streams."});
}

}  // namespace warptrace
