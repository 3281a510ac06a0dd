#include "analysis/stacks/stack_totals.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/text.h"

namespace warptrace {
namespace {

struct GpuWorkOfStack {
  Time time = 0;
  std::uint64_t operations = 0;
};

std::vector<GpuWorkOfStack> gpu_work_by_stack(const TraceView& view) {
  const CallSites& sites = view.call_sites();
  std::vector<GpuWorkOfStack> by_stack(view.trace().frames.size());
  for (const Operation& operation : view.trace().operations) {
    GpuWorkOfStack& work = by_stack[sites.stack_of(operation)];
    accumulate(work.time, duration(operation));
    ++work.operations;
  }
  return by_stack;
}

// The long gaps before the launches of one stack.
struct LongGaps {
  Time total = 0;
  HostProfile profile;
  TimeByStack calls_before;  // which is all that is known without samples
};

// The last call before the middle of the gap, as the findings name it.
StackId stack_before(const Trace& trace, Index launch, Interval gap) {
  constexpr Index kMaxLookedAt = 64;
  for (Index at = launch; at > 0 && launch - at < kMaxLookedAt; --at) {
    const Call& call = trace.calls[at - 1];
    if (call.thread == trace.calls[launch].thread && call.start < gap.start + duration(gap) / 2)
      return call.stack;
  }
  return trace.calls[launch].stack;
}

}  // namespace

std::optional<GapSides> sides_of_gap(const TraceView& view, Interval gap, const Operation& next) {
  if (next.call == kNone) return std::nullopt;
  const Trace& trace = view.trace();
  const Call& launch = trace.calls[next.call];
  // Between the nodes of a graph, the host has no part.
  GapSides sides{
      .awaited = {gap.start, gap.start},
      .launch = launch.stack,
      .of_rest = launch.end < gap.start ? view.call_sites().stack_of(next) : launch.stack};
  const Interval before_launch{gap.start, std::clamp(launch.start, gap.start, gap.end)};
  if (duration(before_launch) < kLongHostWork) return sides;
  sides.awaited = before_launch;
  sides.last_call = stack_before(trace, next.call, before_launch);
  sides.thread = view.host_samples().thread_behind(launch);
  return sides;
}

TimeByStack idle_time_by_stack(const TraceView& view) {
  const Trace& trace = view.trace();
  const HostSamples& samples = view.host_samples();
  TimeByStack idle;
  std::map<StackId, LongGaps> long_gaps;
  for_each_gap(trace, [&](Interval gap, Index index) {
    const std::optional<GapSides> sides = sides_of_gap(view, gap, trace.operations[index]);
    if (!sides) return;
    const Time awaited = duration(sides->awaited);
    accumulate(idle[sides->of_rest], duration(gap) - awaited);
    if (awaited == 0) return;
    LongGaps& gaps = long_gaps[sides->launch];
    accumulate(gaps.total, awaited);
    accumulate(gaps.calls_before[sides->last_call], awaited);
    samples.add_to(gaps.profile, sides->thread, sides->awaited);
  });
  for (const auto& [launch, gaps] : long_gaps) {
    for (const auto& [stack, time] :
         gaps.profile.total == 0 ? gaps.calls_before : gaps.profile.scaled_to(gaps.total))
      accumulate(idle[stack], time);
  }
  return idle;
}

std::vector<LineTotal> LineTotal::of(const TraceView& view) {
  if (!view.trace().has_stacks()) return {};
  const CallSites& sites = view.call_sites();
  const std::optional<Time> no_idle_time =
      view.omits_work() ? std::nullopt : std::optional<Time>(0);
  std::map<Index, LineTotal> by_line;
  const auto row_of = [&](StackId stack) -> LineTotal& {
    const auto [entry, is_new] = by_line.try_emplace(sites.line_of(stack));
    if (is_new && entry->first != kNone)
      entry->second = {sites.lines()[entry->first], 0, 0, no_idle_time};
    return entry->second;
  };
  const std::vector<GpuWorkOfStack> by_stack = gpu_work_by_stack(view);
  for (StackId stack = 1; stack < by_stack.size(); ++stack) {
    const auto [time, operations] = by_stack[stack];
    if (operations > 0)
      row_of(stack).add({{}, time, operations, 0, sites.is_in_backward_pass(stack) ? time : 0});
  }
  for (const auto& [stack, time] : no_idle_time ? idle_time_by_stack(view) : TimeByStack()) {
    if (time > 0) row_of(stack).add({{}, 0, 0, time});
  }
  by_line.erase(kNone);
  std::vector<LineTotal> rows;
  for (auto& [line, row] : by_line) rows.push_back(std::move(row));
  std::ranges::sort(rows, [](const LineTotal& a, const LineTotal& b) {
    return a.weight() != b.weight() ? a.weight() > b.weight() : a.key() < b.key();
  });
  return rows;
}

std::string LineTotal::key() const { return concat(file, "\n", line, "\n", function); }

void LineTotal::add(const LineTotal& more) {
  accumulate(gpu_time, more.gpu_time);
  operations += more.operations;
  accumulate(in_backward_pass, more.in_backward_pass);
  if (!more.idle_time) idle_time.reset();
  if (idle_time) accumulate(*idle_time, more.idle_time.value_or(0));
}

std::vector<OperatorTotal> OperatorTotal::of(const TraceView& view) {
  const Trace& trace = view.trace();
  if (!trace.has_stacks()) return {};
  const CallSites& sites = view.call_sites();
  std::unordered_map<StringId, OperatorTotal> by_name;
  const std::vector<GpuWorkOfStack> by_stack = gpu_work_by_stack(view);
  for (StackId stack = 1; stack < by_stack.size(); ++stack) {
    const auto [time, operations] = by_stack[stack];
    if (operations > 0)
      by_name[sites.operator_of(stack)].add({.gpu_time = time, .operations = operations});
  }
  // A row that a selection cuts counts by the part that is selected.
  std::unordered_map<StringId, std::array<double, 2>> counts;  // measured, and estimated
  for (const OperatorRuns& whole : trace.operator_runs) {
    const std::optional<OperatorRuns> runs = view.scope().clip(whole);
    if (!runs) continue;
    const Time length = std::max<Time>(duration(whole), 1);
    const Time part = duration(whole) == 0 ? 1
                                           : view.scope().selected_time(trace.process_of(whole),
                                                                        {runs->start, runs->end});
    const StringId name = sites.operator_of(whole.stack);
    counts[name][whole.is_estimate || (part < length && whole.count > 1) ? 1 : 0] +=
        static_cast<double>(whole.count) * static_cast<double>(part) / static_cast<double>(length);
    accumulate(by_name[name].host_time, share_of(std::max<Time>(whole.host_time, 0), part, length));
  }
  by_name.erase(0);
  std::vector<OperatorTotal> rows;
  for (auto& [name, row] : by_name) {
    row.name = trace.text(name);
    const auto rounded = [](double count) {
      return static_cast<std::uint64_t>(std::llround(std::min(count, 1e18)));
    };
    row.estimated = rounded(counts[name][1]);
    row.count = rounded(counts[name][0]) + row.estimated;
    rows.push_back(std::move(row));
  }
  std::ranges::sort(rows, [](const OperatorTotal& a, const OperatorTotal& b) {
    return a.weight() != b.weight() ? a.weight() > b.weight() : a.name < b.name;
  });
  return rows;
}

void OperatorTotal::add(const OperatorTotal& more) {
  count += more.count;
  accumulate(gpu_time, more.gpu_time);
  accumulate(host_time, more.host_time);
  estimated += more.estimated;
  operations += more.operations;
}

}  // namespace warptrace
