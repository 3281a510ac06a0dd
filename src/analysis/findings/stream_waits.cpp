#include "analysis/findings/stream_waits.h"

#include <algorithm>

namespace warptrace {

StreamWaits::StreamWaits(const RuleContext& context, Dependencies::Reason reason)
    : context_(context),
      reason_(reason),
      packs_(context.trace.operations.size()),
      unpacks_(packs_.size()) {
  const auto& operations = context.trace.operations;
  for (const Dependencies::Edge& edge : context.dependencies.edges) {
    if (context.communicates(operations[edge.operation])) packs_[edge.on] = true;
    if (context.communicates(operations[edge.on])) unpacks_[edge.operation] = true;
  }
}

bool StreamWaits::is_avoidable(const Dependencies::Edge& edge) const {
  const auto communicates = [this](Index operation) {
    return operation != kNone && context_.communicates(context_.trace.operations[operation]);
  };
  return edge.reason == reason_ && !communicates(edge.operation) && !packs_[edge.operation] &&
         !communicates(edge.on) && !unpacks_[edge.on] &&
         !communicates(context_.dependencies.previous[edge.on]);
}

Instances StreamWaits::held_up() const {
  const Trace& trace = context_.trace;
  Instances instances(context_);
  Index last = kNone;
  for (const Dependencies::Edge& edge : context_.dependencies.edges) {
    const Operation& operation = trace.operations[edge.operation];
    const Index previous = context_.dependencies.previous[edge.operation];
    const Time free_from = std::max(submit_time(trace, operation),
                                    previous == kNone ? -kForever : trace.operations[previous].end);
    const Time end = trace.operations[edge.on].end;
    if (!is_avoidable(edge) || !context_.is_in_run(operation) || edge.operation == last ||
        end <= free_from || trace.work_of(operation).kind != WorkKind::kKernel)
      continue;
    instances.add({free_from, end}, &operation);
    last = edge.operation;
  }
  return instances;
}

Scenario StreamWaits::without_them() const {
  return {.drops_edge = [this](const Dependencies::Edge& edge) { return is_avoidable(edge); }};
}

}  // namespace warptrace
