#include "analysis/derived/idle_causes.h"
#include <functional>

namespace warptrace {
namespace {

void add(IdleTimes& times, IdleCause cause, Time time) {
  times[static_cast<std::size_t>(cause)] += time;
}

}  // namespace

IdleCauses::IdleCauses(const Trace& trace, const Dependencies& dependencies)
    : trace_(trace),
      dependencies_(dependencies),
      overheads_(trace.threads.size()),
      omits_work_(trace.devices.size()),
      totals_(trace.devices.size()) {
  for (const Overhead& overhead : trace.overheads) {
    if (overhead.kind != OverheadKind::kCommandBufferFull) add_overhead(overhead);
  }
  for (const Stream& stream : trace.streams) {
    if (trace.processes[stream.process].omits_work)
      omits_work_[static_cast<Index>(stream.device)] = true;
  }
  is_checkpoint_.assign(trace.calls.size(), false);
  if (trace.devices.size() > 1) add_checkpoints();
  main_causes_.resize(trace.operations.size());
  for_each_gap(trace, [this](Interval gap, Index index) {
    const Operation& next = trace_.operations[index];
    const IdleTimes times = explain(gap, next);
    main_causes_[index] = static_cast<IdleCause>(std::ranges::max_element(times) - times.begin());
    IdleTimes& total = totals_[trace_.device_of(next)];
    std::ranges::transform(total, times, total.begin(), std::plus{});
  });
}

std::vector<IdleTimes> IdleCauses::totals_in(Interval span) const {
  // Explaining a gap is the slow part, so it goes by whichever side has fewer.
  const bool subtracts = 2 * starting_in(trace_.operations, span).size() > trace_.operations.size();
  std::vector<IdleTimes> totals = subtracts ? totals_ : std::vector<IdleTimes>(totals_.size());
  Trace scanned = trace_;
  if (!subtracts)
    scanned.operations =
        trace_.operations.part(starting_in(trace_.operations, {-kForever, span.end}));
  for_each_gap(scanned, [&](Interval gap, Index index) {
    const bool is_inside = gap.end >= span.start && gap.end < span.end;
    const bool is_whole = is_inside && gap.start >= span.start;
    if (subtracts ? is_whole : !is_inside) return;
    const Operation& next = trace_.operations[index];
    IdleTimes& total = totals[trace_.device_of(next)];
    if (subtracts) std::ranges::transform(total, explain(gap, next), total.begin(), std::minus{});
    if (!is_inside) return;
    const IdleTimes inside = explain({std::max(gap.start, span.start), gap.end}, next);
    std::ranges::transform(total, inside, total.begin(), std::plus{});
  });
  return totals;
}

IdleTimes IdleCauses::explain(Interval gap, const Operation& next) const {
  IdleTimes times{};
  const Time submitted = std::max(submit_time(trace_, next), gap.start);
  const Time after = gap.end - submitted;
  if (next.call == kNone || trace_.calls[next.call].start > next.start + kLongestOwnPause) {
    add(times, IdleCause::kUnexplained, duration(gap));
    return times;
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
    if (is_checkpoint_[index] && until == trace_.calls[index].start) {
      const Checkpoint& first = skip_back(index, gap.start, times);
      index = first.call;
      until = first.start;
    }
  }
  return times;
}

// A thread that serves many GPUs makes its calls in a gap of each of them.
void IdleCauses::add_checkpoints() {
  constexpr std::size_t kCallsPerCheckpoint = 32;
  std::vector<std::pair<IdleTimes, std::size_t>> sums(trace_.threads.size());
  checkpoints_.assign(trace_.threads.size(), {});
  for (Index index = 0; index < trace_.calls.size(); ++index) {
    const Call& call = trace_.calls[index];
    const Index previous = dependencies_.previous_call[index];
    if (previous == kNone || trace_.calls[previous].end >= call.end) continue;  // nested
    auto& [times, count] = sums[call.thread];
    const Time end = std::min(trace_.calls[previous].end, call.start);
    paint(times, call.thread, {trace_.calls[previous].start, end}, cause_of(previous));
    paint(times, call.thread, {end, call.start}, IdleCause::kHostBusy);
    if (++count % kCallsPerCheckpoint != 0) continue;
    checkpoints_[call.thread].push_back({call.start, index, times});
    is_checkpoint_[index] = true;
  }
}

// Adds what lies between the call's checkpoint and the first one from `limit` on, and returns that.
const IdleCauses::Checkpoint& IdleCauses::skip_back(Index call, Time limit,
                                                    IdleTimes& times) const {
  const std::vector<Checkpoint>& own = checkpoints_[trace_.calls[call].thread];
  const auto last = std::ranges::lower_bound(own, call, {}, &Checkpoint::call);
  const auto first = std::ranges::lower_bound(own.begin(), last, limit, {}, &Checkpoint::start);
  for (std::size_t cause = 0; cause < times.size(); ++cause)
    times[cause] += last->times[cause] - first->times[cause];
  return *first;
}

void IdleCauses::add_overhead(Overhead overhead) {
  std::vector<Overhead>& own = overheads_[overhead.thread];
  if (!own.empty()) overhead.start = std::max(overhead.start, own.back().end);
  if (overhead.start < overhead.end) own.push_back(overhead);
}

IdleCause IdleCauses::cause_of(Index call) const {
  switch (dependencies_.call_kinds[trace_.calls[call].name]) {
    case CallKind::kWait:
    case CallKind::kPoll:
      return IdleCause::kWaitRoundTrip;
    case CallKind::kAllocate:
    case CallKind::kFree:
      return IdleCause::kAllocation;
    case CallKind::kModuleLoad:
      return IdleCause::kModuleLoading;
    case CallKind::kCopy: {
      const auto waits = std::ranges::equal_range(dependencies_.host_waits, call, {},
                                                  &Dependencies::HostWait::call);
      if (waits.empty()) return IdleCause::kLaunch;
      const Work& copy = trace_.work_of(trace_.operations[waits.back().on]);
      return copy.from == MemoryKind::kPageable ? IdleCause::kStaging : IdleCause::kWaitRoundTrip;
    }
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
void IdleCauses::paint(IdleTimes& times, Index thread, Interval stretch, IdleCause cause) const {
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

}  // namespace warptrace
