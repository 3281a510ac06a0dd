#include "analysis/collectives/blocked_time.h"

#include <algorithm>
#include <numeric>

namespace warptrace {
namespace {

// One GPU's work other than collectives.
class OwnWork {
 public:
  void add(const Operation& operation, bool is_compute) {
    operations_.push_back(&operation);
    if (!is_compute) return;
    const Interval added = coverage_.add(operation.start, operation.end);
    if (duration(added) > 0) computing_.push_back({added, coverage_.total()});
  }

  // For how long kernels have run before that moment.
  Time computed_by(Time moment) const {
    const Stretch* last = last_before(moment);
    return last == nullptr ? 0 : last->total - std::max<Time>(last->time.end - moment, 0);
  }

  // When the last kernel before that moment ended, or the moment itself if one is running.
  Time idle_since(Time moment) const {
    const Stretch* last = last_before(moment);
    return last == nullptr ? -kForever : std::min(last->time.end, moment);
  }

  const Operation* first_from(Time moment) const {
    const auto next = std::ranges::lower_bound(operations_, moment, {}, &Operation::start);
    return next == operations_.end() ? nullptr : *next;
  }

 private:
  struct Stretch {
    Interval time;
    Time total = 0;  // with all before it
  };

  const Stretch* last_before(Time moment) const {
    const auto next = std::ranges::lower_bound(computing_, moment, {},
                                               [](const Stretch& one) { return one.time.start; });
    return next == computing_.begin() ? nullptr : &next[-1];
  }

  std::vector<const Operation*> operations_;
  std::vector<Stretch> computing_;
  Coverage coverage_;
};

class CollectiveTimer {
 public:
  explicit CollectiveTimer(const TraceView& rank)
      : trace_(rank.trace()),
        dependencies_(rank.dependencies()),
        classes_(rank.kernel_classes()),
        collectives_(rank.collectives().among(trace_.operations)),
        own_work_(trace_.devices.size()),
        timings_(collectives_.size()) {
    for (const Operation& operation : trace_.operations) {
      if (!classes_.communicates(operation))
        own_work_[trace_.device_of(operation)].add(operation,
                                                   computes(trace_.work_of(operation).kind));
    }
    for (const Call& call : trace_.calls) {
      if (dependencies_.call_kinds[call.name] == CallKind::kWait)
        host_waits_.add(call.start, call.end);
    }
  }

  std::vector<CollectiveTiming> run() && {
    find_ready_times();
    find_blocked_times();
    return std::move(timings_);
  }

 private:
  std::size_t row_of(const Operation& kernel) const {
    return static_cast<std::size_t>(
        std::ranges::lower_bound(collectives_, &kernel, {}, &Collective::kernel) -
        collectives_.begin());
  }

  Index index_of(const Operation& operation) const {
    return static_cast<Index>(&operation - trace_.operations.data());
  }

  // One that was queued behind another was ready once the work that it waits for by events was
  // done.
  void find_ready_times() {
    std::vector<Time> awaited(collectives_.size(), -kForever);
    for (const Dependencies::Edge& edge : dependencies_.edges) {
      const Operation& operation = trace_.operations[edge.operation];
      if (!classes_.communicates(operation)) continue;
      Time& known = awaited[row_of(operation)];
      known = std::max(known, trace_.operations[edge.on].end);
    }
    // Most of PyTorch's own traces lack the events. It waits for what was launched last.
    std::vector<const Operation*> last(trace_.devices.size());
    for (const Index index : dependencies_.issue_order) {
      const Operation& operation = trace_.operations[index];
      const Operation*& before = last[trace_.device_of(operation)];
      const bool communicates = classes_.communicates(operation);
      if (communicates && before != nullptr && awaited[row_of(operation)] == -kForever)
        awaited[row_of(operation)] = before->end;
      if (!communicates || (before != nullptr && before->stream == operation.stream))
        before = &operation;
    }
    for (std::size_t row = 0; row < collectives_.size(); ++row) {
      const Operation& kernel = *collectives_[row].kernel;
      const Index before = dependencies_.previous[index_of(kernel)];
      const bool was_queued = before != kNone && classes_.communicates(trace_.operations[before]) &&
                              kernel.start - trace_.operations[before].end < kLongestOwnPause;
      timings_[row].ready =
          was_queued && awaited[row] != -kForever
              ? std::min(std::max({awaited[row], submit_time(trace_, kernel),
                                   timings_[row_of(trace_.operations[before])].ready}),
                         kernel.start)
              : kernel.start;
      timings_[row].computed = own_work_[trace_.device_of(kernel)].computed_by(timings_[row].ready);
    }
  }

  // From when the rank had a reason to wait for a collective that ran alone during `alone`.
  Time awaited_from(Interval alone, const Operation* next) const {
    if (next == nullptr || next->call == kNone) return alone.start;
    const Time issued = issue_time(trace_, *next);
    if (issued <= alone.end) {
      const Time last = std::max(issued, alone.start);
      return last - host_waits_.length_in({alone.start, last});
    }
    // Some frameworks wait outside CUDA's calls, which shows in how promptly they go on.
    if (duration(alone) > 2 * kLongHostWork && issued - alone.end < kLongHostWork)
      return alone.start;
    return host_waits_.contains(alone.end - 1) ? alone.end - host_waits_.length_in(alone)
                                               : alone.end;
  }

  // Where several run at once, the time goes to the one whose end lets the rank's work go on.
  void find_blocked_times() {
    std::vector<IntervalSet> communicating(trace_.devices.size());
    for (const Collective& row : collectives_)
      communicating[trace_.device_of(*row.kernel)].add(row.kernel->start, row.kernel->end);
    std::vector<std::size_t> by_end(collectives_.size());
    std::iota(by_end.begin(), by_end.end(), 0);
    std::ranges::stable_sort(by_end, {}, [this](std::size_t row) {
      return std::pair(trace_.device_of(*collectives_[row].kernel), collectives_[row].kernel->end);
    });
    std::vector<Time> counted_until(trace_.devices.size(), -kForever);
    for (std::size_t at = 0; at < by_end.size(); ++at) {
      const std::size_t row = by_end[at];
      const Operation& kernel = *collectives_[row].kernel;
      if (duration(kernel) == 0) continue;
      const Index device = trace_.device_of(kernel);
      const Interval stretch = *std::prev(std::ranges::upper_bound(
          communicating[device].parts(), kernel.start, {}, &Interval::start));
      const Operation* next = own_work_[device].first_from(kernel.end);
      // If it is not the last of its stretch, the next to end is on the same GPU.
      if (stretch.end > kernel.end &&
          (next == nullptr || next->start - kernel.end > kLongestOwnPause ||
           collectives_[by_end[at + 1]].kernel->end <= next->start))
        continue;
      const Time since = std::max(
          {stretch.start, counted_until[device], own_work_[device].idle_since(kernel.end)});
      const Time blocked = kernel.end - awaited_from({since, kernel.end}, next);
      // It may just have ended between two kernels.
      if (blocked >= std::min(duration(kernel) / 2, kLongestOwnPause / 2))
        timings_[row].blocked = blocked;
      counted_until[device] = kernel.end;
    }
  }

  const Trace& trace_;
  const Dependencies& dependencies_;
  const KernelClasses& classes_;
  std::span<const Collective> collectives_;
  std::vector<OwnWork> own_work_;  // by device
  IntervalSet host_waits_;
  std::vector<CollectiveTiming> timings_;
};

}  // namespace

std::vector<CollectiveTiming> time_collectives(const TraceView& rank) {
  return CollectiveTimer(rank).run();
}

}  // namespace warptrace
