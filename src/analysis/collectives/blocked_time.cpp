#include "analysis/collectives/blocked_time.h"

#include <algorithm>
#include <numeric>

namespace warptrace {
namespace {

// A GPU's work other than collectives, as seen from one moment.
struct OwnWork {
  Time computed = 0;                // for how long kernels have run before it
  Time idle_since = -kForever;      // when the last of those ended, or the moment if one is running
  const Operation* next = nullptr;  // the first to start from then on
};

class CollectiveTimer {
 public:
  explicit CollectiveTimer(const TraceView& rank)
      : trace_(rank.trace()),
        dependencies_(rank.dependencies()),
        classes_(rank.kernel_classes()),
        collectives_(rank.collectives().among(trace_.operations)),
        timings_(collectives_.size()) {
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

  std::vector<Index> rows_by_device_and(const auto& moment_of) const {
    std::vector<Index> rows(collectives_.size());
    std::iota(rows.begin(), rows.end(), 0);
    std::ranges::stable_sort(rows, {}, [&](Index row) {
      return std::pair(trace_.device_of(*collectives_[row].kernel), moment_of(row));
    });
    return rows;
  }

  // Calls visit(row, OwnWork) for a moment of each collective, in one pass that stores nothing for
  // the other operations, which are far more.
  void for_each_own_work(std::span<const Index> rows, const auto& moment_of,
                         const auto& visit) const {
    struct Gpu {
      std::span<const Index> rows;  // still to come
      Coverage computing;
      Time until = -kForever;
    };
    std::vector<Gpu> gpus(trace_.devices.size());
    for (Index device = 0; device < gpus.size(); ++device) {
      gpus[device].rows = std::ranges::equal_range(
          rows, device, {}, [&](Index row) { return trace_.device_of(*collectives_[row].kernel); });
    }
    const auto visit_up_to = [&](Gpu& gpu, const Operation* next) {
      for (; !gpu.rows.empty(); gpu.rows = gpu.rows.subspan(1)) {
        const Time moment = moment_of(gpu.rows.front());
        if (next != nullptr && moment > next->start) return;
        const Time ahead = gpu.until > moment ? gpu.until - moment : 0;
        visit(gpu.rows.front(), OwnWork{gpu.computing.total() - ahead, gpu.until - ahead, next});
      }
    };
    for (const Operation& operation : trace_.operations) {
      if (classes_.communicates(operation)) continue;
      Gpu& gpu = gpus[trace_.device_of(operation)];
      visit_up_to(gpu, &operation);
      if (computes(trace_.work_of(operation).kind) &&
          duration(gpu.computing.add(operation.start, operation.end)) > 0)
        gpu.until = operation.end;
    }
    for (Gpu& gpu : gpus) visit_up_to(gpu, nullptr);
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
    }
    const auto ready = [this](Index row) { return timings_[row].ready; };
    for_each_own_work(rows_by_device_and(ready), ready,
                      [this](Index row, OwnWork own) { timings_[row].computed = own.computed; });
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
    const auto end = [this](Index row) { return collectives_[row].kernel->end; };
    const std::vector<Index> by_end = rows_by_device_and(end);
    std::vector<OwnWork> at_end(collectives_.size());
    for_each_own_work(by_end, end, [&](Index row, OwnWork own) { at_end[row] = own; });
    std::vector<Time> counted_until(trace_.devices.size(), -kForever);
    for (std::size_t at = 0; at < by_end.size(); ++at) {
      const std::size_t row = by_end[at];
      const Operation& kernel = *collectives_[row].kernel;
      if (duration(kernel) == 0) continue;
      const Index device = trace_.device_of(kernel);
      const Interval stretch = *std::prev(std::ranges::upper_bound(
          communicating[device].parts(), kernel.start, {}, &Interval::start));
      const Operation* next = at_end[row].next;
      // If it is not the last of its stretch, the next to end is on the same GPU.
      if (stretch.end > kernel.end &&
          (next == nullptr || next->start - kernel.end > kLongestOwnPause ||
           collectives_[by_end[at + 1]].kernel->end <= next->start))
        continue;
      const Time since = std::max({stretch.start, counted_until[device], at_end[row].idle_since});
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
  IntervalSet host_waits_;
  std::vector<CollectiveTiming> timings_;
};

}  // namespace

std::vector<CollectiveTiming> time_collectives(const TraceView& rank) {
  return CollectiveTimer(rank).run();
}

}  // namespace warptrace
