#include <map>

#include "analysis/findings/rule_context.h"
#include "base/text.h"

namespace warptrace {
namespace {

// Shorter kernels are bound by their launches, on any number of streams.
constexpr Time kShortest = 20 * kMicrosecond;

// By stream, whether its kernels are a chain of dependent steps, as in a model: those of many
// different names. Names count by their time, so a few tiny set-up kernels change nothing.
std::vector<bool> find_chains(const RuleContext& context) {
  const Trace& trace = context.trace;
  // In a framework, each operator feeds the next.
  const double max_names = context.view.traits().framework == Framework::kCuda ? 4.5 : 1.5;
  std::map<std::pair<Index, StringId>, double> times;
  for (const Index index : context.operations()) {
    const Operation& kernel = trace.operations[index];
    const Work& work = trace.work_of(kernel);
    if (work.kind == WorkKind::kKernel && duration(kernel) >= kShortest)
      times[{kernel.stream, work.name}] += static_cast<double>(duration(kernel));
  }
  std::vector<double> sums(trace.streams.size());
  std::vector<double> squares(trace.streams.size());
  for (const auto& [key, time] : times) {
    sums[key.first] += time;
    squares[key.first] += time * time;
  }
  std::vector<bool> is_chain;
  for (std::size_t stream = 0; stream < sums.size(); ++stream)
    is_chain.push_back(sums[stream] * sums[stream] > max_names * squares[stream]);
  return is_chain;
}

}  // namespace

std::optional<Finding> same_stream(const RuleContext& context) {
  const Trace& trace = context.trace;
  const std::vector<bool> is_chain = find_chains(context);
  const auto could_share = [&](const Operation& operation) {
    const Work& work = trace.work_of(operation);
    return duration(operation) >= kShortest && work.kind == WorkKind::kKernel &&
           work.graph_node == 0 && operation.call != kNone && !context.communicates(operation) &&
           !is_chain[operation.stream] && share_of_gpu(trace, operation) <= 0.5;
  };
  // A kernel that starts before the one ahead of it has ended was launched as its dependent.
  const auto could_overlap = [&](const Operation& earlier, const Operation& later) {
    return could_share(later) && could_share(earlier) && later.start + kMicrosecond >= earlier.end;
  };

  Instances queued(context);
  for (const Index index : context.operations()) {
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
           concat(context.how_many(queued.count, "kernel"),
                  " waited behind another in the same stream although the GPU had room, such as ",
                  context.name_of(*queued.operation)),
       .fix =
           "If they are independent, which a trace cannot show, launch them on separate streams."});
}

}  // namespace warptrace
