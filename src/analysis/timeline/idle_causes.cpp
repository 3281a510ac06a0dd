#include "analysis/timeline/idle_causes.h"

namespace warptrace {
namespace {

void add(IdleTimes& times, IdleCause cause, Time time) {
  times[static_cast<std::size_t>(cause)] += time;
}

}  // namespace

IdleExplainer::IdleExplainer(const Trace& trace, const Dependencies& dependencies)
    : trace_(trace),
      dependencies_(dependencies),
      overheads_(trace.threads.size()),
      copy_causes_(trace.calls.size(), IdleCause::kLaunch) {
  for (const Overhead& overhead : trace.overheads) {
    if (overhead.kind != OverheadKind::kCommandBufferFull) add_overhead(overhead);
  }
  for (const Dependencies::HostWait& wait : dependencies.host_waits) {
    const bool stages = trace.work_of(trace.operations[wait.on]).from == MemoryKind::kPageable;
    copy_causes_[wait.call] = stages ? IdleCause::kStaging : IdleCause::kWaitRoundTrip;
  }
}

void IdleExplainer::explain(Interval gap, const Operation& next, IdleTimes& times) const {
  const Time submitted = std::max(submit_time(trace_, next), gap.start);
  const Time after = gap.end - submitted;
  if (next.call == kNone || trace_.calls[next.call].start > next.start + kLongestOwnPause) {
    add(times, IdleCause::kUnexplained, duration(gap));
    return;
  }
  const IdleCause pause = submitted > gap.start ? IdleCause::kLaunch : IdleCause::kGpuScheduling;
  add(times, after > kLongestOwnPause ? IdleCause::kUnexplained : pause, after);

  // Backwards through the launching thread's calls.
  const Index thread = trace_.calls[next.call].thread;
  Time until = submitted;
  for (Index index = next.call; until > gap.start; index = dependencies_.previous_call[index]) {
    const Time end =
        index == kNone ? gap.start : std::clamp(trace_.calls[index].end, gap.start, until);
    paint(times, thread, {end, until}, IdleCause::kHostBusy);
    if (index == kNone) break;
    until = std::clamp(trace_.calls[index].start, gap.start, end);
    paint(times, thread, {until, end}, cause_of(index));
  }
}

void IdleExplainer::add_overhead(Overhead overhead) {
  std::vector<Overhead>& own = overheads_[overhead.thread];
  if (!own.empty()) overhead.start = std::max(overhead.start, own.back().end);
  if (overhead.start < overhead.end) own.push_back(overhead);
}

IdleCause IdleExplainer::cause_of(Index call) const {
  switch (dependencies_.call_kinds[trace_.calls[call].name]) {
    case CallKind::kWait:
    case CallKind::kPoll:
      return IdleCause::kWaitRoundTrip;
    case CallKind::kAllocate:
    case CallKind::kFree:
      return IdleCause::kAllocation;
    case CallKind::kModuleLoad:
      return IdleCause::kModuleLoading;
    case CallKind::kCopy:
      return copy_causes_[call];
    case CallKind::kOther:
    case CallKind::kBeginCapture:
    case CallKind::kEndCapture:
    case CallKind::kGraphSetup:
      return IdleCause::kHostBusy;
    default:
      return IdleCause::kLaunch;
  }
}

// What the driver or the profiler took from this stretch is theirs; the rest goes to `cause`.
void IdleExplainer::paint(IdleTimes& times, Index thread, Interval stretch, IdleCause cause) const {
  const std::vector<Overhead>& own = overheads_[thread];
  Time rest = duration(stretch);
  for (auto overhead = std::ranges::upper_bound(own, stretch.start, {}, &Overhead::end);
       overhead != own.end() && overhead->start < stretch.end; ++overhead) {
    const Time taken =
        std::min(overhead->end, stretch.end) - std::max(overhead->start, stretch.start);
    add(times,
        overhead->kind == OverheadKind::kProfiler ? IdleCause::kProfiler
                                                  : IdleCause::kModuleLoading,
        taken);
    rest -= taken;
  }
  add(times, cause, rest);
}

std::vector<IdleTimes> IdleExplainer::explain_all() const {
  std::vector<IdleTimes> times(trace_.devices.size());
  for_each_gap(trace_, [&](Interval gap, Index index) {
    const Operation& next = trace_.operations[index];
    explain(gap, next, times[trace_.device_of(next)]);
  });
  return times;
}

}  // namespace warptrace
