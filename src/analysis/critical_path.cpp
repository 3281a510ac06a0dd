#include "analysis/critical_path.h"

namespace warptrace {
namespace {

// Where the walk stands: at the end of an operation, at the end of a call, or nowhere.
struct Step {
  Index operation = kNone;
  Index call = kNone;
};

class Walker {
 public:
  Walker(const Trace& trace, const Dependencies& dependencies, const Blockers& blockers,
         Interval steps, Interval counted)
      : trace_(trace),
        dependencies_(dependencies),
        blockers_(blockers),
        steps_(steps),
        counted_(counted) {
    for (const Pause& pause : trace.pauses) pauses_.add(pause.start, pause.end);
  }

  CriticalPath walk() && {
    const Operation* last = std::ranges::max_element(trace_.operations, {}, &Operation::end);
    start_ = trace_.operations[0].start;
    now_ = last->end;
    path_.by_name.resize(trace_.strings.size());
    Step step{.operation = static_cast<Index>(last - trace_.operations.begin())};
    // Contradictory times could lead in a circle.
    for (std::size_t left = trace_.operations.size() + trace_.calls.size();
         left > 0 && now_ > start_ && (step.operation != kNone || step.call != kNone); --left) {
      step = step.operation != kNone ? through_operation(step.operation) : through_call(step.call);
    }
    go_back(start_, PathPart::kUnexplained);
    return std::move(path_);
  }

 private:
  // Returns how much of the way counts.
  Time go_back(Time to, PathPart part) {
    const Interval way{std::clamp(to, start_, now_), now_};
    now_ = way.start;
    const bool may_be_unrecorded =
        !pauses_.parts().empty() && part != PathPart::kKernels && part != PathPart::kCopies;
    const auto length_in = [&](Interval span) -> Time {
      const Interval both = overlap(way, span);
      if (both.start >= both.end) return 0;
      return duration(both) - (may_be_unrecorded ? pauses_.length_in(both) : 0);
    };
    const Time length = length_in(counted_);
    path_.length += length;
    path_.parts[static_cast<std::size_t>(part)] += length;
    path_.parts_in_steps[static_cast<std::size_t>(part)] += length_in(steps_);
    return length;
  }

  Step through_operation(Index index) {
    const Operation& operation = trace_.operations[index];
    const Work& work = trace_.work_of(operation);
    const Time length =
        go_back(operation.start, computes(work.kind) ? PathPart::kKernels : PathPart::kCopies);
    if (work.kind == WorkKind::kKernel) path_.by_name[work.name] += length;

    const Blocker blocker = blockers_.of(index);
    if (blocker.kind == Blocker::Kind::kUnrecorded) return index == 0 ? Step{} : skip_to(index - 1);
    if (blocker.kind != Blocker::Kind::kLaunch) {
      go_back(blocker.until, now_ - blocker.until > kLongestOwnPause ? PathPart::kUnexplained
                                                                     : PathPart::kGpuScheduling);
      return {.operation = blocker.operation};
    }
    const Time submitted = submit_time(trace_, operation);
    if (now_ - submitted > kLongestOwnPause) go_back(submitted, PathPart::kUnexplained);
    return before_call(operation.call);
  }

  Step skip_to(Index operation) {
    go_back(trace_.operations[operation].end, PathPart::kUnexplained);
    return {.operation = operation};
  }

  Step through_call(Index index) {
    Step awaited;
    Time awaited_end = trace_.calls[index].start;
    for (const Dependencies::HostWait& wait : std::ranges::equal_range(
             dependencies_.host_waits, index, {}, &Dependencies::HostWait::call)) {
      if (trace_.operations[wait.on].end <= awaited_end) continue;
      awaited_end = trace_.operations[wait.on].end;
      awaited.operation = wait.on;
    }
    if (awaited.operation == kNone) return before_call(index);
    go_back(awaited_end, PathPart::kCalls);
    return awaited;
  }

  Step before_call(Index index) {
    const Call& call = trace_.calls[index];
    const bool is_own_work = dependencies_.call_kinds[call.name] == CallKind::kOther;
    go_back(call.start, is_own_work ? PathPart::kHost : PathPart::kCalls);
    const Index previous = predecessor_of(index);
    go_back(previous == kNone ? start_ : trace_.calls[previous].end, PathPart::kHost);
    return {.call = previous};
  }

  // A trace does not show threads waiting for each other, so a thread that resumes is taken to
  // follow its process's latest call. Pollers run beside everything, and lead to nothing.
  Index predecessor_of(Index index) const {
    constexpr Index kMaxLookedAt = 64;
    const Call& call = trace_.calls[index];
    const Index own = dependencies_.previous_call[index];
    const Index first = std::max(index - std::min(index, kMaxLookedAt), own == kNone ? 0 : own + 1);
    Index latest = own;
    for (Index other = first; other < index; ++other) {
      const Call& earlier = trace_.calls[other];
      const CallKind kind = dependencies_.call_kinds[earlier.name];
      if (earlier.end <= call.start && kind != CallKind::kPoll && kind != CallKind::kOther &&
          trace_.process_of(earlier) == trace_.process_of(call) &&
          (latest == kNone || earlier.end > trace_.calls[latest].end))
        latest = other;
    }
    return latest;
  }

  const Trace& trace_;
  const Dependencies& dependencies_;
  const Blockers& blockers_;
  Interval steps_;
  Interval counted_;
  IntervalSet pauses_;
  CriticalPath path_;
  Time start_ = 0;
  Time now_ = 0;
};

}  // namespace

CriticalPath find_critical_path(const Trace& trace, const Dependencies& dependencies,
                                const Blockers& blockers, Interval steps, Interval counted) {
  return Walker(trace, dependencies, blockers, steps, counted).walk();
}

}  // namespace warptrace
