#include "view/derived.h"

#include <map>

#include "analysis/derived/running_kernels.h"
#include "analysis/ending.h"
#include "analysis/last_work.h"

namespace warptrace {
namespace {

constexpr std::size_t kDeepestProjection = 64;
// A look at a thread can fail. Samples that are no further apart are drawn without the hole.
constexpr Time kLongestSeam = 10 * kMillisecond;

bool is_projected(const Range& range) {
  return range.kind == RangeKind::kNested || range.kind == RangeKind::kProcess;
}

// Outermost first.
void list_projected(const Trace& trace, const RangeInstances& instances, RangeInstances::Path path,
                    std::vector<Index>& ranges) {
  ranges.clear();
  instances.visit_while(path, [&](Index range) {
    if (is_projected(trace.ranges[range])) ranges.push_back(range);
    return ranges.size() < kDeepestProjection;
  });
  std::ranges::reverse(ranges);
}

}  // namespace

DerivedSpans project_ranges(const TraceView& view) {
  const Trace& trace = view.trace();
  DerivedSpans spans(trace.devices.size());
  if (std::ranges::none_of(trace.ranges, is_projected)) return spans;
  const RangeInstances& instances = view.range_instances();
  // A range has a span on each GPU. One that was captured in a graph has one for each launch.
  struct Latest {
    Index device = kNone;
    Index launch = kNone;
    Index position = 0;
  };
  std::vector<Latest> latest(trace.ranges.size());
  std::map<std::pair<Index, Index>, Latest> on_other_gpus;
  const auto span_of = [&](Index range, Index depth, const Operation& operation,
                           Index launch) -> Derived& {
    const Index device = trace.device_of(operation);
    Latest& own = latest[range];
    if (own.device != device && own.device != kNone) {
      on_other_gpus[{range, own.device}] = own;
      own = on_other_gpus[{range, device}];
    }
    if (own.device != device || own.launch != launch) {
      own = {device, launch, static_cast<Index>(spans[device].size())};
      spans[device].push_back(
          {operation.start, operation.start, Labels::of(trace.ranges[range]), range, depth});
    }
    return spans[device][own.position];
  };

  RangeInstances::Membership membership;
  std::vector<Index> launched_in;
  std::vector<Index> captured_in;
  for (const Operation& operation : trace.operations) {
    const RangeInstances::Membership last = std::exchange(membership, instances.of(operation));
    if (membership.launch != last.launch)
      list_projected(trace, instances, membership.launch, launched_in);
    if (membership.capture != last.capture)
      list_projected(trace, instances, membership.capture, captured_in);
    Index depth = 0;
    const auto extend = [&](const std::vector<Index>& ranges, Index launch) {
      for (const Index range : ranges) {
        Derived& span = span_of(range, depth++, operation, launch);
        span.end = std::max(span.end, operation.end);
      }
    };
    extend(launched_in, kNone);
    extend(captured_in, operation.call);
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
      own.push_back({node.start, node.end, Labels::of(TrackKind::kGraphs, 0), index});
    own[launch->second].end = std::max(own[launch->second].end, node.end);
  }
  return spans;
}

DerivedSpans find_unfinished(const Trace& trace, const Labels& labels, Interval window) {
  DerivedSpans spans(trace.devices.size());
  if (trace.running.empty()) return spans;
  for (const LastWork& work : find_last_work(trace)) {
    const Operation* stuck = work.first_unfinished;
    if (stuck == nullptr) continue;
    const Interval span{work.stuck_since(trace), last_seen(trace, trace.process_of(*stuck))};
    if (const Interval shown = overlap(span, window); shown.start < shown.end)
      spans[trace.device_of(*stuck)].push_back({span.start, span.end, labels.of(*stuck),
                                                static_cast<Index>(stuck - trace.running.data())});
  }
  for (Table<Derived>& own : spans) std::ranges::sort(own, {}, &Derived::start);
  return spans;
}

DerivedSpans find_idle_gaps(const TraceView& view) {
  const Trace& trace = view.trace();
  DerivedSpans gaps(trace.devices.size());
  view.idle_causes().for_each([&](Interval gap, Index next, IdleCause cause) {
    gaps[trace.device_of(trace.operations[next])].push_back(
        {gap.start, gap.end, Labels::of(TrackKind::kIdle, static_cast<std::size_t>(cause)), next});
  });
  return gaps;
}

std::vector<PlotSteps> plot_running_kernels(const Trace& trace) {
  std::vector<PlotSteps> plots(trace.devices.size());
  for_each_running_count(trace, [&](Index device, Time time, std::size_t count) {
    plots[device].set(time, static_cast<float>(count));
  });
  return plots;
}

SampledSpans join_samples(const TraceView& view, const Labels& labels, const Scope& scope) {
  const Trace& trace = view.trace();
  SampledSpans spans{DerivedSpans(trace.threads.size()), DerivedSpans(trace.threads.size())};
  if (trace.stack_samples.empty()) return spans;
  std::vector<bool> has_frames(trace.threads.size());
  for (const Range& range : trace.ranges) {
    if (range.kind == RangeKind::kFrame) has_frames[range.thread] = true;
  }
  const HostSamples& samples = view.host_samples();
  std::vector<std::vector<std::size_t>> open(trace.threads.size());  // positions, by depth
  for (Index row = 0; row < trace.stack_samples.size(); ++row) {
    const StackSample& sample = trace.stack_samples[row];
    if (has_frames[sample.thread] || !scope.clip(sample)) continue;
    Table<Derived>& activities = spans.activities[sample.thread];
    Derived* last = activities.empty() ? nullptr : &activities[activities.size() - 1];
    const bool goes_on = last != nullptr && sample.start - last->end < kLongestSeam;
    const Time start = goes_on ? last->end : sample.start;
    if (sample.end <= start) continue;
    const LabelId activity =
        Labels::of(TrackKind::kActivities, static_cast<std::size_t>(samples.activity_of(sample)));
    if (goes_on && last->label == activity) {
      last->end = sample.end;
    } else {
      activities.push_back({start, sample.end, activity, row});
    }

    Table<Derived>& frames = spans.stacks[sample.thread];
    std::vector<std::size_t>& positions = open[sample.thread];
    const std::vector<LabelId>& stack = labels.of_sampled(sample.stack);
    Index depth = 0;
    for (; goes_on && depth < std::min(stack.size(), positions.size()) &&
           frames[positions[depth]].label == stack[depth];
         ++depth)
      frames[positions[depth]].end = sample.end;
    for (positions.resize(depth); depth < stack.size(); ++depth) {
      positions.push_back(frames.size());
      frames.push_back({start, sample.end, stack[depth], row, depth});
    }
  }
  for (Table<Derived>& own : spans.stacks) std::ranges::stable_sort(own, {}, &Derived::depth);
  return spans;
}

std::vector<PlotSteps> plot_counter(const Trace& trace, const Counter& counter, Interval window) {
  std::vector<PlotSteps> plots(trace.devices.size());
  for (const CounterSample& sample : trace.counter_samples) {
    const std::optional<double> value = counter.of(sample);
    if (!value || sample.end <= window.start || sample.start >= window.end) continue;
    PlotSteps& steps = plots[trace.device_of(sample)];
    steps.set(sample.start, static_cast<float>(*value));
    steps.set(sample.end, PlotSteps::kNoValue);
  }
  return plots;
}

}  // namespace warptrace
