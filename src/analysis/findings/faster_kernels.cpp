#include "analysis/findings/faster_kernels.h"

#include <algorithm>

namespace warptrace {
namespace {

// While the GPU's queue is full, a launch lasts until there is room. That is no work of the host's,
// and ends when the kernels get faster.
class QueueWaits {
 public:
  explicit QueueWaits(const RuleContext& context) : is_behind_(context.trace.calls.size()) {
    constexpr Time kBacklog = kMillisecond;
    const Trace& trace = context.trace;
    std::vector<Time> launches;
    for (const Index index : context.operations()) {
      const Operation& operation = trace.operations[index];
      if (operation.call == kNone) continue;
      const Call& call = trace.calls[operation.call];
      is_behind_[operation.call] = operation.start - call.end > kBacklog;
      launches.push_back(duration(call));
    }
    for (const Index call : context.calls()) {
      const CallKind kind = context.kind_of(trace.calls[call]);
      const Index before = context.dependencies.previous_call[call];
      if ((kind == CallKind::kEventRecord || kind == CallKind::kStreamWait) && before != kNone)
        is_behind_[call] = is_behind_[before];
    }
    if (context.view.traits().framework == Framework::kJax) find_free_gaps(context);
    if (launches.empty()) return;
    const auto quick = launches.begin() + static_cast<std::ptrdiff_t>(launches.size() / 10);
    std::ranges::nth_element(launches, quick);
    longest_free_launch_ = 2 * *quick;
  }

  std::optional<Time> time_without_wait(Index index, const Call& call) const {
    return is_behind_[index] && duration(call) > longest_free_launch_
               ? std::optional(longest_free_launch_)
               : std::nullopt;
  }

  Time gap_without_wait(Index call, Time recorded) const {
    return free_gaps_.empty() ? recorded : std::min(recorded, free_gaps_[call]);
  }

 private:
  // XLA limits its work in flight by waiting between its calls. The shortest gap before the same
  // kernel shows what the host needs.
  void find_free_gaps(const RuleContext& context) {
    const Trace& trace = context.trace;
    std::vector<Time> shortest(trace.works.size(), kForever);
    free_gaps_.assign(trace.calls.size(), kForever);
    const auto for_each_launch = [&](const auto& visit) {
      for (const Index index : context.operations()) {
        const Operation& operation = trace.operations[index];
        if (operation.call != kNone && operation.call > 0)
          visit(operation.call, shortest[operation.work]);
      }
    };
    for_each_launch([&](Index call, Time& gap) {
      gap = std::clamp<Time>(trace.calls[call].start - trace.calls[call - 1].end, 0, gap);
    });
    for_each_launch([&](Index call, Time gap) {
      if (is_behind_[call]) free_gaps_[call] = 2 * gap;
    });
  }

  std::vector<bool> is_behind_;  // by call
  std::vector<Time> free_gaps_;  // likewise
  Time longest_free_launch_ = 0;
};

}  // namespace

void FasterKernels::change(Index operation, Time new_time) {
  const Operation& kernel = context_.trace.operations[operation];
  new_times_.resize(context_.trace.operations.size(), -1);
  if (new_times_[operation] < 0) instances.add({kernel.start, kernel.end}, &kernel);
  new_times_[operation] = new_time;
}

std::optional<Finding> FasterKernels::estimate_saving(Launches launches, Finding finding,
                                                      double least_share) const {
  if (instances.count == 0) return std::nullopt;
  const Trace& trace = context_.trace;
  const Time long_work = context_.long_host_work();
  std::vector<bool> goes(trace.calls.size());
  Instances with_gaps = instances;
  for (const Index index : context_.operations()) {
    const Operation& kernel = trace.operations[index];
    if (launches == Launches::kStay || new_times_[index] != 0 || kernel.call == kNone) continue;
    goes[kernel.call] = context_.kind_of(trace.calls[kernel.call]) != CallKind::kGraphLaunch;
    if (const Index previous = context_.dependencies.previous[index]; previous != kNone) {
      accumulate(with_gaps.total,
                 std::clamp<Time>(kernel.start - trace.operations[previous].end, 0, long_work));
    }
  }
  const auto least = static_cast<Time>(least_share * static_cast<double>(context_.length()));
  if (!context_.matters(with_gaps.total) || with_gaps.total < least) return std::nullopt;

  const QueueWaits queue(context_);
  std::optional<Finding> priced = context_.estimate_saving(
      {.operation_time =
           [&](const Operation& one) {
             const Time time = new_times_[static_cast<std::size_t>(&one - trace.operations.data())];
             return time < 0 ? duration(one) : time;
           },
       .call_time =
           [&](Index call) {
             return goes[call] ? std::optional<Time>(0)
                               : queue.time_without_wait(call, trace.calls[call]);
           },
       .host_time =
           [&](Index call, Time recorded) {
             return goes[call] && recorded < long_work ? 0 : queue.gap_without_wait(call, recorded);
           }},
      with_gaps, std::move(finding));
  return priced && priced->saving >= least ? priced : std::nullopt;
}

}  // namespace warptrace
