#include "analysis/findings/rule_context.h"
#include "base/text.h"
#include "base/units.h"

namespace warptrace {
namespace {

struct Stretch : Interval {
  const Call* next = nullptr;
  Time idle = 0;  // in which a GPU waited for this process's next launch
};

// The longest stretch may lie hidden behind queued work. Each process's stretches are in order.
Stretch costliest(const Trace& trace, std::vector<std::vector<Stretch>> by_process) {
  for_each_gap(trace, [&](Interval gap, Index index) {
    const Operation& operation = trace.operations[index];
    const Time issued = issue_time(trace, operation);
    if (issued <= gap.start) return;
    std::vector<Stretch>& own = by_process[trace.process_of(operation)];
    for (auto stretch = std::ranges::upper_bound(own, gap.start, {}, &Stretch::end);
         stretch != own.end() && stretch->start < issued; ++stretch) {
      accumulate(stretch->idle,
                 std::min(stretch->end, issued) - std::max(stretch->start, gap.start));
    }
  });
  Stretch worst;
  for (const std::vector<Stretch>& own : by_process) {
    for (const Stretch& stretch : own) {
      if (worst.next == nullptr || stretch.idle > worst.idle) worst = stretch;
    }
  }
  return worst;
}

}  // namespace

std::optional<Finding> host_gaps(const RuleContext& context) {
  const Trace& trace = context.trace;
  if (!context.matters(context.idle(IdleCause::kHostBusy))) return std::nullopt;

  // Long stretches in which a process made no CUDA call at all.
  Instances gaps;
  std::vector<std::vector<Stretch>> stretches(trace.processes.size());
  std::vector<Time> last_call_end(trace.processes.size(), kForever);
  for (const Call& call : trace.calls) {
    Time& last = last_call_end[trace.process_of(call)];
    const bool is_long =
        last != kForever && last >= context.run().start && call.start - last >= kLongHostWork;
    if (is_long && call.start < context.run().end) {
      gaps.add({last, call.start}, nullptr, &call);
      stretches[trace.process_of(call)].push_back({{last, call.start}, &call});
    }
    last = last == kForever ? call.end : std::max(last, call.end);
  }
  if (gaps.call == nullptr || !context.matters(gaps.total)) return std::nullopt;
  const Stretch worst = costliest(trace, std::move(stretches));
  gaps.worst = {worst.start, worst.end};
  gaps.call = worst.next;
  return context.estimate_saving(
      {.host_time = [](Index /*call*/,
                       Time recorded) { return recorded < kLongHostWork ? recorded : 0; }},
      gaps,
      {.message = concat(
           "The host was busy outside CUDA in ", count_of(gaps.count, "stretch", "stretches"), " (",
           format_duration(gaps.total), ")",
           gaps.count == 1 ? "" : ", the costliest of " + format_duration(duration(gaps.worst)),
           " before a ", trace.text(gaps.call->name)),
       .fix = "Profile the CPU there, and move that work (loading data, logging) to another "
              "thread. The saving is that of hiding all of it."});
}

}  // namespace warptrace
