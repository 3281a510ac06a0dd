// The two findings about steps that are slower than the rest. They need no replay, since the other
// steps show what those would take.
#include <algorithm>

#include "analysis/findings/host_work.h"
#include "analysis/findings/rule_context.h"
#include "base/text.h"
#include "base/units.h"

namespace warptrace {
namespace {

// The slow steps of one sort, added up.
struct SlowStepTotal {
  std::vector<std::size_t> steps;
  Instances instances;
  PreparationTimes preparation;
  Time copying = 0;
  std::uint64_t downloaded_bytes = 0;
  const Call* blocked_in = nullptr;  // if the worst instance lies in a call, and not before one
  HostWork work;                     // in the GPU's long gaps
  TimeByStack long_calls;            // likewise

  SlowStepTotal(const RuleContext& context, bool prepare_code)
      : instances(context), work(context.view) {
    const SlowStep* worst = nullptr;
    for (const SlowStep& slow : context.slow_steps) {
      if (slow.prepares_code != prepare_code) continue;
      steps.push_back(slow.step);
      accumulate(instances.total, slow.excess);
      preparation.add(slow.preparation);
      accumulate(copying, slow.copying);
      accumulate(downloaded_bytes, slow.downloaded_bytes);
      if (worst == nullptr || slow.excess > worst->excess) worst = &slow;
      if (context.trace.has_stacks()) add_host_work(context, slow.step);
    }
    instances.count = steps.size();
    if (worst != nullptr) point_at_longest_silence(context, worst->step);
  }

 private:
  static void for_each_gap_in(const RuleContext& context, std::size_t step, const auto& visit) {
    const Steps& loop = context.view.steps();
    const Interval time = loop.time(step);
    Time busy_until = time.start;
    for (const Operation& operation : starting_in(context.trace.operations, time)) {
      if (context.trace.device_of(operation) != loop.device()) continue;
      visit(Interval{busy_until, operation.start});
      busy_until = std::max(busy_until, operation.end);
    }
    visit(Interval{busy_until, time.end});
  }

  void add_host_work(const RuleContext& context, std::size_t step) {
    const Trace& trace = context.trace;
    const HostSamples& samples = context.view.host_samples();
    for_each_gap_in(context, step, [&](Interval gap) {
      if (duration(gap) < kLongHostWork) return;
      const Time middle = gap.start + duration(gap) / 2;
      const std::span<const Call> calls(trace.calls.begin(), trace.calls.end());
      const auto next = std::ranges::lower_bound(calls, middle, {}, &Call::start);
      const Call* before = next == calls.begin() ? nullptr : &*std::prev(next);
      if (before != nullptr && before->end > middle)
        accumulate(long_calls[before->stack], duration(gap));
      work.add(next == calls.end() ? samples.main_thread(context.view.steps().process())
                                   : samples.thread_behind(*next),
               gap, before);
    });
  }

  // In the GPU's longest gap, the longest call or silence between calls.
  void point_at_longest_silence(const RuleContext& context, std::size_t step) {
    const Steps& loop = context.view.steps();
    Interval gap{loop.time(step).start, loop.time(step).start};
    for_each_gap_in(context, step, [&](Interval one) {
      if (duration(one) > duration(gap)) gap = one;
    });

    instances.worst = {gap.start, gap.start};
    const auto consider = [&](Interval span, const Call* call, bool is_the_call) {
      span = {std::max(span.start, gap.start), std::min(span.end, gap.end)};
      if (duration(span) <= duration(instances.worst)) return;
      instances.worst = span;
      instances.call = call;
      blocked_in = is_the_call ? call : nullptr;
    };
    Time quiet_since = loop.issued(step).start;
    for (const Call& call : starting_in(context.trace.calls, {quiet_since, gap.end})) {
      if (context.trace.process_of(call) != loop.process()) continue;
      consider({quiet_since, call.start}, &call, false);
      consider({call.start, call.end}, &call, true);
      quiet_since = std::max(quiet_since, call.end);
    }
    consider({quiet_since, gap.end}, nullptr, false);
  }
};

Remedy remedy_for_stall(const RuleContext& context, const SlowStepTotal& slow,
                        std::optional<Remedy> sampled) {
  constexpr std::uint64_t kSmallestCheckpoint = 16 << 20;
  if (sampled == Remedy::kSaveCheckpointsLess) return *sampled;
  if (slow.downloaded_bytes / slow.steps.size() >= kSmallestCheckpoint)
    return Remedy::kSaveInBackground;
  if (slow.blocked_in == nullptr) return sampled.value_or(Remedy::kFindHostStall);
  const CallKind kind = context.kind_of(*slow.blocked_in);
  return kind == CallKind::kAllocate || kind == CallKind::kFree ? Remedy::kAllocateEarly
                                                                : Remedy::kFindOtherLoad;
}

// Counting from 1: "One step in every 10 (7 in all)", "Steps 100, 200 and 300" or "9 of 80 steps".
std::string name_steps(const std::vector<std::size_t>& steps, std::size_t all) {
  constexpr std::size_t kMaxListed = 3;
  if (steps.size() == all) return "Every step";
  std::vector<Time> distances;
  for (std::size_t at = 1; at < steps.size(); ++at)
    distances.push_back(static_cast<Time>(steps[at] - steps[at - 1]));
  if (distances.size() >= 2) {
    const Time period = percentiles_of(distances).median;
    const auto regular = static_cast<std::size_t>(std::ranges::count(distances, period));
    if (period > 1 && 4 * regular >= 3 * distances.size())
      return concat("One step in every ", period, " (", format_count(steps.size()), " in all)");
  }
  if (steps.size() > kMaxListed)
    return concat(format_count(steps.size()), " of the ", format_count(all), " steps");
  std::vector<std::string> numbers;
  for (const std::size_t step : steps) numbers.push_back(format_count(step + 1));
  const std::string last = numbers.back();
  numbers.pop_back();
  return numbers.empty() ? "Step " + last : concat("Steps ", join(numbers, ", "), " and ", last);
}

std::string describe_excess(const RuleContext& context, const SlowStepTotal& slow) {
  const Steps& steps = context.view.steps();
  const Time each = slow.instances.total / static_cast<Time>(slow.steps.size());
  return concat(name_steps(slow.steps, steps.count()), " lost ", format_duration(each),
                slow.steps.size() > 1 ? " on average" : "", ", where the usual step takes ",
                format_duration(steps.lengths().median));
}

}  // namespace

std::optional<Finding> periodic_stall(const RuleContext& context) {
  const SlowStepTotal slow(context, false);
  if (!context.matters(slow.instances.total)) return std::nullopt;
  const std::uint64_t bytes = slow.downloaded_bytes / slow.steps.size();
  std::string contents;
  if (bytes >= kSmallCopyBytes) {
    contents = concat("Such a step copies ", format_bytes(bytes), " to the host in ",
                      format_duration(slow.copying / static_cast<Time>(slow.steps.size())), ". ");
  }
  contents +=
      concat("At worst, the GPU stood idle for ", format_duration(duration(slow.instances.worst)),
             " with the host ",
             slow.blocked_in != nullptr ? concat("in ", context.trace.text(slow.blocked_in->name))
                                        : "busy outside CUDA");
  HostWork::Account account = slow.work.explain(slow.instances.total);
  if (slow.blocked_in != nullptr && !slow.long_calls.empty() &&
      account.remedy != Remedy::kSaveCheckpointsLess) {
    account = {
        .where = context.view.call_sites().places(rescaled(slow.long_calls, slow.instances.total))};
  }
  if (!account.sentence.empty()) contents += ". " + account.sentence;
  return context.with_evidence(slow.instances,
                               {.message = concat(describe_excess(context, slow), ". ", contents),
                                .fix = context.fix(remedy_for_stall(context, slow, account.remedy)),
                                .saving = slow.instances.total,
                                .where = account.where});
}

std::optional<Finding> recompilation(const RuleContext& context) {
  const SlowStepTotal slow(context, true);
  if (!context.matters(slow.instances.total)) return std::nullopt;
  const PreparationTimes& code = slow.preparation;
  Remedy remedy = code.autotuning > 0 ? Remedy::kFixShapesForTuner : Remedy::kWarmUp;
  if (code.compiling > 0) remedy = Remedy::kFixShapes;
  std::vector<std::string> parts;
  for (const auto& [time, what] : {std::pair(code.compiling, "compiling "),
                                   {code.autotuning, "autotuning "},
                                   {code.loading, "loading "}}) {
    if (time > code.total() / 50) parts.push_back(what + format_duration(time));
  }
  return context.with_evidence(
      slow.instances, {.message = concat("New code was needed after the steps had begun (",
                                         join(parts, ", "), "). ", describe_excess(context, slow)),
                       .fix = context.fix(remedy) +
                              (remedy != Remedy::kWarmUp && slow.steps.size() == 1
                                   ? " If it happens only this once, a long run will not feel it."
                                   : ""),
                       .saving = slow.instances.total,
                       .where = slow.work.lines(slow.instances.total)});
}

}  // namespace warptrace
