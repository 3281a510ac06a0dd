#include "analysis/findings/host_work.h"
#include "analysis/findings/rule_context.h"
#include "base/text.h"
#include "base/units.h"

namespace warptrace {
namespace {

struct Stretch : Interval {
  const Call* next = nullptr;
  const Call* before = nullptr;
  Time own = 0;                 // the part of it that is the program's own work, and selected
  Time idle = 0;                // in which a GPU waited for this process's next launch
  std::int64_t gaps_begun = 0;  // those that hold it whole, less those that held the one before
};

using StretchesByProcess = std::vector<std::vector<Stretch>>;  // each process's in order

// Each of many GPUs may have a gap over the same stretches, so only a gap's two ends are visited.
void add_idle_times(const Trace& trace, StretchesByProcess& by_process) {
  for_each_gap(trace, [&](Interval gap, Index index) {
    const Operation& operation = trace.operations[index];
    const Time issued = issue_time(trace, operation);
    if (issued <= gap.start) return;
    std::vector<Stretch>& own = by_process[trace.process_of(operation)];
    const auto first = std::ranges::upper_bound(own, gap.start, {}, &Stretch::end);
    const auto end = std::ranges::lower_bound(first, own.end(), issued, {}, &Stretch::start);
    if (first == end) return;
    const auto add_overlap = [&](Stretch& stretch) {
      accumulate(stretch.idle, std::min(stretch.end, issued) - std::max(stretch.start, gap.start));
    };
    add_overlap(*first);
    if (first + 1 == end) return;
    add_overlap(*(end - 1));
    ++(first + 1)->gaps_begun;
    --(end - 1)->gaps_begun;
  });
  for (std::vector<Stretch>& own : by_process) {
    std::int64_t gaps = 0;
    for (Stretch& stretch : own) {
      gaps += stretch.gaps_begun;
      if (gaps > 0) stretch.idle = duration(stretch);  // more would not change its cost
    }
  }
}

// The longest stretch may lie hidden behind queued work.
Time cost_of(const Stretch& stretch) { return std::min(stretch.idle, stretch.own); }

}  // namespace

std::optional<Finding> host_gaps(const RuleContext& context) {
  const Trace& trace = context.trace;
  if (!context.matters(context.idle(IdleCause::kHostBusy))) return std::nullopt;

  // Compiling has findings of its own, and the time between requests or selected ranges is no loss.
  const IntervalSet& preparing = context.view.code_preparation().all();
  const Steps& steps = context.view.steps();
  const Time shortest = context.long_host_work();
  const auto own_part = [&](const Call& next, Time length) -> Time {
    if (length < shortest) return 0;
    const Interval stretch{next.start - length, next.start};
    return std::min(steps.time_at_work(context.view.scope(), trace.process_of(next), stretch),
                    length - preparing.length_in(stretch));
  };

  // Long stretches in which a process made no CUDA call at all.
  Instances gaps(context);
  StretchesByProcess stretches(trace.processes.size());
  std::vector<const Call*> last_calls(trace.processes.size());
  for (const Call& call : starting_in(trace.calls, {-kForever, context.judged().end})) {
    const Call*& before = last_calls[trace.process_of(call)];
    const Time last = std::max(context.run().start, before == nullptr ? -kForever : before->end);
    if (const Time own = own_part(call, call.start - last);
        own >= kLongHostWork && context.is_in_run(call)) {
      gaps.add({call.start - own, call.start}, nullptr, &call);
      stretches[trace.process_of(call)].push_back({{last, call.start}, &call, before, own});
    }
    if (before == nullptr || call.end > before->end) before = &call;
  }
  if (!context.matters(gaps.total)) return std::nullopt;
  add_idle_times(trace, stretches);
  Stretch worst;
  HostWork work(context.view);
  Time explained = 0;
  for (const Stretch& stretch : std::views::join(stretches)) {
    if (worst.next == nullptr || cost_of(stretch) > cost_of(worst)) worst = stretch;
    if (cost_of(stretch) == 0) continue;
    work.add(context.view.host_samples().thread_behind(*stretch.next), stretch, stretch.before);
    accumulate(explained, stretch.own);
  }
  if (worst.next == nullptr) return std::nullopt;
  const HostWork::Account account = work.explain(explained);
  const Remedy usual =
      context.phase == Phase::kStartUp ? Remedy::kProfileStartUp : Remedy::kOverlapHostWork;
  const bool happens_once =
      context.phase == Phase::kStartUp && account.remedy != Remedy::kImportLess;
  gaps.worst = {worst.start, worst.end};
  gaps.call = worst.next;
  return context.estimate_saving(
      {.host_time =
           [&](Index call, Time recorded) {
             return recorded - own_part(trace.calls[call], recorded);
           }},
      gaps,
      {.message = concat(
           "The host was busy outside CUDA in ", context.tally(gaps, "stretch", "stretches"),
           account.sentence.empty()
               ? concat(gaps.count == 1 ? "" : ", the costliest of " + format_duration(worst.own),
                        " before a ", trace.text(gaps.call->name))
               : ". " + account.sentence),
       .fix = context.fix(happens_once && account.remedy ? Remedy::kPrepareOnce
                                                         : account.remedy.value_or(usual)) +
              " The saving is that of hiding all of it.",
       .where = account.where});
}

}  // namespace warptrace
