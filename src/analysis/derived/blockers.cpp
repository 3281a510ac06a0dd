#include "analysis/derived/blockers.h"

#include "base/merge_sort.h"

namespace warptrace {

Blockers::Blockers(const Trace& trace, const Dependencies& dependencies)
    : trace_(trace), dependencies_(dependencies), edges_(dependencies.edges) {
  sort_nearly_sorted(edges_, &Dependencies::Edge::operation);
}

Blocker Blockers::in_the_program(Index index) const {
  const Operation& operation = trace_.operations[index];
  Blocker last;
  const auto consider = [&](Blocker::Kind kind, Index other, Time until) {
    until = std::min(until, operation.start);
    if (until >= last.until) last = {kind, other, until};
  };
  if (operation.call != kNone) {
    // A call that outlasts the start of its work was waiting for it, as a blocking copy does.
    const Call& call = trace_.calls[operation.call];
    consider(Blocker::Kind::kLaunch, kNone, call.end <= operation.start ? call.end : call.start);
  }
  if (const Index previous = dependencies_.previous[index]; previous != kNone)
    consider(Blocker::Kind::kStream, previous, trace_.operations[previous].end);
  for (const Dependencies::Edge& edge :
       std::ranges::equal_range(edges_, index, {}, &Dependencies::Edge::operation)) {
    consider(edge.reason == Dependencies::Reason::kEvent ? Blocker::Kind::kEvent
                                                         : Blocker::Kind::kDefaultStream,
             edge.on, trace_.operations[edge.on].end);
  }
  return last;
}

Blocker Blockers::of(Index index) const {
  constexpr Index kMaxLookedAt = 64;
  const Operation& operation = trace_.operations[index];
  Blocker last = in_the_program(index);
  if (last.kind == Blocker::Kind::kUnrecorded || operation.start - last.until <= kLongestOwnPause)
    return last;
  const WorkKind kind = trace_.work_of(operation).kind;
  for (Index other = index - std::min(index, kMaxLookedAt); other < index; ++other) {
    const Operation& rival = trace_.operations[other];
    const Time until = std::min(rival.end, operation.start);
    if (until >= std::max(last.until, operation.start - kLongestOwnPause) &&
        trace_.work_of(rival).kind == kind &&
        trace_.device_of(rival) == trace_.device_of(operation))
      last = {Blocker::Kind::kRoom, other, until};
  }
  return last;
}

}  // namespace warptrace
