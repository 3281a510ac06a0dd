#include "analysis/trace_view.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "analysis/ranks.h"
#include "trace/properties.h"

namespace warptrace {
namespace {

// Notices, for each rank, whether work was left out from between the work that was kept.
class HoleFinder {
 public:
  explicit HoleFinder(const Trace& trace)
      : trace_(trace), ranks_(group_by_rank(trace)), states_(ranks_.count) {}

  void add(const Operation& operation, bool is_kept) {
    State& state = states_[ranks_.group_of_process[trace_.process_of(operation)]];
    if (state == State::kBefore && is_kept) state = State::kInside;
    if (state == State::kInside && !is_kept) state = State::kAfter;
    if (state == State::kAfter && is_kept) state = State::kHasHole;
  }

  SharedRows<Process> marked_processes() const {
    std::vector<Process> processes(trace_.processes.begin(), trace_.processes.end());
    for (Index index = 0; index < processes.size(); ++index)
      processes[index].omits_work |= states_[ranks_.group_of_process[index]] == State::kHasHole;
    return SharedRows<Process>(std::move(processes));
  }

 private:
  enum class State { kBefore, kInside, kAfter, kHasHole };

  const Trace& trace_;
  RankGroups ranks_;
  std::vector<State> states_;
};

bool overlaps(const Operation& operation, Interval window) {
  return window.start < window.end && operation.start < window.end &&
         (operation.end > window.start || operation.start >= window.start);
}

// How many of the selected names are those of an open start/end range.
std::vector<int> selected_by_period(const StartEndRanges& ranges, const Scope& scope) {
  std::vector<int> counts(ranges.period_count());
  for (const StartEndRanges::NameSpan& span : ranges.name_spans()) {
    if (!scope.selects_name(span.name)) continue;
    ++counts[span.first];
    --counts[span.end];
  }
  std::partial_sum(counts.begin(), counts.end(), counts.begin());
  return counts;
}

Trace with_operations_in(Trace trace, Interval span) {
  trace.operations = trace.operations.part(starting_in(trace.operations, span));
  return trace;
}

}  // namespace

TraceView::TraceView(Trace whole, Selection selection)
    : trace_(std::move(whole)),
      unselected_(trace_),
      selection_(std::move(selection)),
      scope_(trace_, selection_) {
  if (!scope_.has_range() && scope_.bounds() == kAllTime) return;
  warnings();  // while all operations are still there
  select_operations();
  if (trace_.counter_samples.empty()) unselected_ = trace_;  // frees the other operations
}

TraceView::TraceView(Trace part, const TraceView& selected)
    : trace_(std::move(part)),
      unselected_(selected.unselected_),
      selection_(selected.selection_),
      scope_(selected.scope_) {}

TraceView::TraceView(const TraceView& whole, Interval time, Selection issued)
    : trace_(with_operations_in(whole.trace_, time)),
      selection_(std::move(issued)),
      scope_(trace_, selection_),
      whole_(&whole) {}

TraceView::TraceView(const TraceView& whole, Interval own)
    : trace_(with_operations_in(whole.trace_, own)),
      selection_(whole.selection_),
      scope_(whole.scope_, own),
      whole_(&whole) {}

std::unique_ptr<const TraceView> TraceView::part_from(Interval own) const {
  return std::unique_ptr<const TraceView>(new TraceView(*this, own));
}

Interval TraceView::start_up() const {
  const Time end = steps().time().start;
  if (steps().began_earlier()) return {end, end};
  Time start = std::max(trace_.origin, scope_.window().start);
  // What the program did before a recording's window is not known, and before a range not asked.
  const Process* recorder = recorder_of(trace_);
  const auto is_excerpt = [](const Process& one) {
    return !one.property(property::kExcerpt).empty();
  };
  if (scope_.has_range() ||
      (recorder != nullptr && !recorder->property(property::kWindow).empty()) ||
      std::ranges::any_of(trace_.processes, is_excerpt))
    start = std::max(start, issue_time(trace_, trace_.operations[0]));
  return {std::min(start, end), end};
}

std::unique_ptr<const TraceView> TraceView::during_steps() const {
  const Interval issued = steps().issued();
  // A call or a range that ends just as the first step begins belongs to start-up.
  const Selection host{issued.start + 1 - trace_.origin, issued.end - trace_.origin,
                       selection_.range};
  return std::unique_ptr<const TraceView>(new TraceView(*this, steps().time(), host));
}

std::vector<DeviceSummary> TraceView::devices_during(Interval span) const {
  std::vector<DeviceSummary> devices = summarize_devices(with_operations_in(trace_, span), span);
  const std::vector<IdleTimes> idle = idle_causes().totals_in(span);
  for (DeviceSummary& device : devices) {
    device.idle = idle[device.device];
    // After the last operation, the host is still in its step.
    const Time rest = device.idle_time() - std::reduce(device.idle.begin(), device.idle.end());
    const IdleCause cause = trace_.calls.empty() ? IdleCause::kUnexplained : IdleCause::kHostBusy;
    device.idle[static_cast<std::size_t>(cause)] += std::max<Time>(rest, 0);
  }
  return devices;
}

std::unique_ptr<const TraceView> TraceView::untrimmed() const {
  if (trimmed_.empty()) return nullptr;
  Table<Operation> operations;
  for (const Operation& operation : trace_.operations) operations.push_back(operation);
  for (const auto& [index, times] : trimmed_) {
    operations[index].start = times.start;
    operations[index].end = times.end;
  }
  Trace trace = trace_;
  trace.operations = SharedRows<Operation>(std::move(operations));
  auto view = std::make_unique<TraceView>(std::move(trace));
  view->warnings_ = warnings_;
  return view;
}

bool TraceView::omits_work() const {
  return std::ranges::any_of(trace_.processes, &Process::omits_work);
}

void TraceView::select_operations() {
  const RangeInstances* instances = scope_.has_range() ? &range_instances() : nullptr;
  const std::vector<int> open = instances != nullptr
                                    ? selected_by_period(instances->start_end(), scope_)
                                    : std::vector<int>();
  const auto is_in_range = [&](const Operation& operation) {
    RangeInstances::Membership membership = instances->of(operation);
    bool is_inside = open[std::exchange(membership.launch.moment, {}).period] > 0;
    const auto check = [&](Index range) {
      is_inside |= scope_.selects_name(trace_.ranges[range].name);
    };
    instances->for_each(membership.launch, check);
    instances->for_each(membership.capture, check);
    return is_inside;
  };

  const Interval window = scope_.bounds();
  HoleFinder holes(trace_);
  Table<Operation> selected;
  for (Operation operation : trace_.operations) {
    if (!overlaps(operation, window)) continue;
    const bool is_kept = instances == nullptr || is_in_range(operation);
    holes.add(operation, is_kept);
    if (!is_kept) continue;
    if (operation.start < window.start || operation.end > window.end)
      trimmed_.emplace_back(selected.size(), Interval{operation.start, operation.end});
    operation.start = std::max(operation.start, window.start);
    operation.end = std::min(operation.end, window.end);
    selected.push_back(operation);
  }
  trace_.operations = SharedRows<Operation>(std::move(selected));
  trace_.processes = holes.marked_processes();
}

}  // namespace warptrace
