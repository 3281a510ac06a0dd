#include "view/derived.h"

#include <map>
#include <queue>

#include "analysis/memory_peaks.h"
#include "trace/clock_alignment.h"
#include "trace/range_order.h"

namespace warptrace {
namespace {

constexpr std::size_t kDeepestProjection = 64;  // ranges that are never closed nest without end

bool is_projected(const Range& range) {
  return range.kind == RangeKind::kNested || range.kind == RangeKind::kProcess;
}

// Which of the program's own ranges each call lies in, and each range.
class RangeTree {
 public:
  RangeTree(const Trace& trace, const std::vector<Index>& order)
      : trace_(trace),
        open_(trace.threads.size()),
        main_thread_(main_threads(trace)),
        parents_(trace.ranges.size(), kNone) {
    auto next = order.begin();
    for (const Call& call : trace.calls) {
      for (; next != order.end() && trace.ranges[*next].start <= call.start; ++next) open(*next);
      around_calls_.push_back(innermost(call.thread, call.start));
    }
  }

  Index around_call(Index call) const { return around_calls_[call]; }
  Index parent_of(Index range) const { return parents_[range]; }

 private:
  void open(Index index) {
    const Range& range = trace_.ranges[index];
    if (!is_projected(range)) return;
    Index parent = innermost(range.thread, range.start);
    // Threads that each run steps of their own do not nest in the main one's.
    if (parent != kNone && trace_.ranges[parent].thread != range.thread &&
        trace_.ranges[parent].name == range.name)
      parent = parents_[parent];
    while (parent != kNone && trace_.ranges[parent].end < range.end) parent = parents_[parent];
    parents_[index] = parent;
    open_[range.thread].push_back(index);
  }

  // A thread outside any range, such as PyTorch's backward pass, works for the main one.
  Index innermost(Index thread, Time now) {
    for (const Index owner : {thread, main_thread_[trace_.threads[thread].process]}) {
      if (owner == kNone) continue;
      std::vector<Index>& open = open_[owner];
      while (!open.empty() && trace_.ranges[open.back()].end <= now) open.pop_back();
      if (!open.empty()) return open.back();
    }
    return kNone;
  }

  const Trace& trace_;
  std::vector<std::vector<Index>> open_;  // by thread
  std::vector<Index> main_thread_;
  std::vector<Index> parents_;
  Table<Index> around_calls_;
};

}  // namespace

DerivedSpans project_ranges(const Trace& trace, const Labels& labels,
                            const std::vector<Index>& range_order) {
  DerivedSpans spans(trace.devices.size());
  if (std::ranges::none_of(trace.ranges, is_projected)) return spans;
  const RangeTree tree(trace, range_order);

  // Where a range's span is: nearly always on the same GPU as the last time.
  std::vector<std::pair<Index, Index>> latest(trace.ranges.size(), {kNone, 0});
  std::map<std::pair<Index, Index>, Index> on_other_gpus;
  const auto span_of = [&](Index range, Index depth, Index device, Time start) -> Derived& {
    auto& [last_device, position] = latest[range];
    if (last_device != device) {
      if (last_device != kNone) on_other_gpus[{range, last_device}] = position;
      const auto known = on_other_gpus.find({range, device});
      last_device = device;
      position =
          known != on_other_gpus.end() ? known->second : static_cast<Index>(spans[device].size());
      if (known == on_other_gpus.end())
        spans[device].push_back({start, start, labels.of(trace.ranges[range]), range, depth});
    }
    return spans[device][position];
  };
  std::vector<Index> chain;
  for (const Operation& operation : trace.operations) {
    if (operation.call == kNone) continue;
    Index range = tree.around_call(operation.call);
    if (range == kNone) continue;
    if (chain.empty() || chain.front() != range) {
      for (chain.clear(); range != kNone && chain.size() < kDeepestProjection;
           range = tree.parent_of(range))
        chain.push_back(range);
    }
    for (Index depth = 0; depth < chain.size(); ++depth) {
      Derived& span = span_of(chain[chain.size() - 1 - depth], depth, trace.device_of(operation),
                              operation.start);
      span.end = std::max(span.end, operation.end);
    }
  }
  for (Table<Derived>& own : spans) std::ranges::stable_sort(own, {}, &Derived::depth);
  return spans;
}

DerivedSpans group_graph_launches(const Trace& trace) {
  DerivedSpans spans(trace.devices.size());
  const auto is_node = [](const Work& work) {
    return work.graph_node != 0 && work.kind != WorkKind::kGraph;
  };
  const std::vector<CallKind> kinds = classify_calls(trace.strings);
  if (std::ranges::none_of(trace.works, is_node) &&
      std::ranges::find(kinds, CallKind::kGraphLaunch) == kinds.end())
    return spans;

  // By device, process and the launch's id. The last one found spares nearly every search.
  using Key = std::tuple<Index, Index, std::uint32_t>;
  std::map<Key, std::size_t> launches;
  auto launch = launches.end();
  for (Index index = 0; index < trace.operations.size(); ++index) {
    const Operation& node = trace.operations[index];
    const Work& work = trace.work_of(node);
    const bool is_launched =
        node.call != kNone && kinds[trace.calls[node.call].name] == CallKind::kGraphLaunch;
    if (work.kind == WorkKind::kGraph || node.correlation == 0 || (!is_launched && !is_node(work)))
      continue;
    Table<Derived>& own = spans[trace.device_of(node)];
    const Key key(trace.device_of(node), trace.process_of(node), node.correlation);
    if (launch == launches.end() || launch->first != key)
      launch = launches.try_emplace(key, own.size()).first;
    if (launch->second == own.size())
      own.push_back({node.start, node.end, Labels::of_graph_launch(), index});
    own[launch->second].end = std::max(own[launch->second].end, node.end);
  }
  return spans;
}

DerivedSpans find_idle_gaps(const Trace& trace, const IdleExplainer& explainer) {
  DerivedSpans gaps(trace.devices.size());
  for_each_gap(trace, [&](Interval gap, Index next) {
    IdleTimes times{};
    explainer.explain(gap, trace.operations[next], times);
    const auto cause = static_cast<IdleCause>(std::ranges::max_element(times) - times.begin());
    gaps[trace.device_of(trace.operations[next])].push_back(
        {gap.start, gap.end, Labels::of(cause), next});
  });
  return gaps;
}

std::vector<Steps> count_running_kernels(const Trace& trace) {
  std::vector<Steps> plots(trace.devices.size());
  std::vector<std::priority_queue<Time, std::vector<Time>, std::greater<>>> ends(plots.size());
  const auto end_until = [&](Index device, Time now) {
    for (auto& own = ends[device]; !own.empty() && own.top() <= now; own.pop())
      plots[device].set(own.top(), static_cast<float>(own.size() - 1));
  };
  for (const Operation& kernel : trace.operations) {
    if (trace.work_of(kernel).kind != WorkKind::kKernel || duration(kernel) == 0) continue;
    const Index device = trace.device_of(kernel);
    end_until(device, kernel.start);
    ends[device].push(kernel.end);
    plots[device].set(kernel.start, static_cast<float>(ends[device].size()));
  }
  for (Index device = 0; device < plots.size(); ++device) end_until(device, kForever);
  return plots;
}

std::vector<Steps> follow_allocated_bytes(const Trace& trace, Time end) {
  std::vector<Steps> plots(trace.devices.size());
  std::vector<bool> has_values(plots.size());
  follow_memory(trace, [&](Index device, Time time, std::uint64_t bytes) {
    if (time >= end) return;
    plots[device].set(time, static_cast<float>(bytes));
    has_values[device] = true;
  });
  for (Index device = 0; device < plots.size(); ++device) {
    if (has_values[device]) plots[device].set(end, 0);
  }
  return plots;
}

Steps plot_samples(const SampleSeries& series, const Metric& metric) {
  constexpr float kNoValue = -1;
  const Time period = period_of(series);
  Steps steps;
  for (std::size_t index = 0; index < series.size(); ++index) {
    const Sample& sample = *series[index];
    const std::optional<double> value = from_thousandths(sample.*metric.member);
    if (!value) continue;
    steps.set(sample.time, static_cast<float>(*value));
    steps.set(shifted(sample.time, hold_time(series, index, period)), kNoValue);
  }
  return steps;
}

}  // namespace warptrace
