#include "analysis/findings/findings.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "analysis/findings/rule_context.h"
#include "analysis/ranks.h"
#include "base/parallel.h"
#include "base/text.h"
#include "trace/partition.h"

namespace warptrace {
namespace {

// A finding is only a symptom of another if the other's fix would save about as much.
bool is_symptom(const Finding& finding, const std::vector<Finding>& all) {
  return std::ranges::any_of(all, [&](const Finding& cause) {
    const Rule& rule = *std::ranges::find(kRules, cause.id, &Rule::id);
    return std::ranges::count(split(rule.symptoms, ' '), finding.id) > 0 &&
           cause.saving.value_or(0) >= finding.saving.value_or(0) / 4 * 3;
  });
}

// Without a wait for the GPU, the host's work would hide behind the GPU's. A collective is no such
// cover, since it lasts as long as the other ranks make it.
bool has_cover_for_host_work(const std::vector<DeviceSummary>& devices) {
  return std::ranges::any_of(
      devices, [](const DeviceSummary& device) { return device.communication <= device.busy / 2; });
}

Findings apply_rules(const TraceView& view, const GpuTimings& timings, Phase phase,
                     const std::vector<DeviceSummary>& devices) {
  const RuleContext context(view, timings, phase, devices);
  if (context.length() <= 0) return {};

  Findings findings;
  std::array<std::optional<Finding>, kRules.size()> results;
  std::vector<std::function<void()>> tasks;
  if (phase != Phase::kStartUp)
    tasks.emplace_back([&] { findings.model_error = context.model_error(); });
  for (std::size_t rule = 0; rule < kRules.size(); ++rule) {
    if (kRules[rule].judges(phase))
      tasks.emplace_back([&, rule] { results[rule] = kRules[rule].apply(context); });
  }
  run_in_parallel(tasks);

  std::vector<Finding> all;
  for (std::size_t rule = 0; rule < kRules.size(); ++rule) {
    if (std::optional<Finding>& result = results[rule])
      all.emplace_back(*std::move(result)).id = kRules[rule].id;
  }
  std::vector<Finding> without_waits = all;
  std::erase_if(without_waits, is_wait_for_gpu);
  for (const Finding& finding : all) {
    if (is_symptom(finding, without_waits)) continue;
    const bool is_laid_bare =
        is_symptom(finding, all) && (finding.id != "host-gaps" || has_cover_for_host_work(devices));
    (is_laid_bare ? findings.laid_bare : findings.list).push_back(finding);
  }
  return findings;
}

void price_per_step(Finding& finding, const StepSummary& steps) {
  if (finding.saving) finding.step_saving = steps.per_step(*finding.saving);
}

Findings judge_rank(const TraceView& view, Interval own, const std::vector<DeviceSummary>& devices,
                    const std::vector<DeviceSummary>& in_steps) {
  // Without calls, or with work left out, there is no telling what waited for what.
  const Trace& trace = view.trace();
  const bool has_steps = view.steps().count() > 0;
  Findings findings;
  std::vector<Finding> of_start_up;
  if (!trace.calls.empty() && !trace.operations.empty() &&
      !trace.processes[trace.process_of(trace.operations[0])].omits_work) {
    const GpuTimings timings(trace, view.dependencies());
    findings = has_steps ? apply_rules(view, timings, Phase::kSteps, in_steps)
                         : apply_rules(view, timings, Phase::kRunWithoutSteps, devices);
    if (has_steps)
      of_start_up =
          apply_rules(view, timings, Phase::kStartUp, view.devices_during(view.start_up())).list;
  }
  findings.rest = summarize_rests(view);
  if (has_steps) {
    LoopSummary& loop = findings.loop.emplace(summarize_loop(view, in_steps));
    loop.start_up.findings = std::move(of_start_up);
    sort_by_saving(loop.start_up.findings);
    for (Finding& finding : findings.list) price_per_step(finding, loop.steps);
  }
  for (const DeviceSummary& device : devices) {
    if (device.rank && view.idle_causes().covers(device.device))
      findings.rank_devices.push_back(device);
  }
  std::vector<Finding> own_findings = findings.list;
  std::ranges::move(findings.laid_bare, std::back_inserter(own_findings));
  for (RankOutline& outline : outline_rank(view, own, own_findings))
    findings.outlines.add(std::move(outline));
  return findings;
}

Findings judge_each_rank(const TraceView& view, Interval own, const RankGroups& ranks) {
  const Partition by_rank(view.trace(), ranks.group_of_process, ranks.count);
  Findings findings;
  for (std::size_t group = 0; group < by_rank.size(); ++group) {
    const TraceView rank(by_rank.part(group), view);
    if (rank.trace().operations.empty()) continue;
    std::vector<DeviceSummary> devices;
    run_in_parallel({[&] { rank.idle_causes(); },
                     [&] {
                       devices = summarize_devices(rank.trace());
                       rank.steps();
                     }});
    for (DeviceSummary& device : devices) device.idle = rank.idle_causes().total(device.device);
    findings.add(judge_rank(rank, own, devices,
                            rank.steps().count() > 0 ? rank.devices_during(rank.steps().time())
                                                     : std::vector<DeviceSummary>()));
  }
  return findings;
}

// The slower rank sets the pace, unless its trace is cut short.
bool speaks_better_for_job(const StepSummary& steps, const StepSummary& other) {
  if (steps.length() < other.length() / 4 * 3) return false;
  return other.length() < steps.length() / 4 * 3 || steps.mean() > other.mean();
}

}  // namespace

void Findings::add(Findings more) {
  for (Finding& finding : more.list) keep_costliest(list, std::move(finding));
  model_error = std::max(model_error, more.model_error);
  std::ranges::move(more.rank_devices, std::back_inserter(rank_devices));
  for (RankOutline& outline : more.outlines.list()) outlines.add(std::move(outline));
  if (more.loop && (!loop || speaks_better_for_job(more.loop->steps, loop->steps)))
    loop = std::move(more.loop);
  if (rest && more.rest && more.rest->length > rest->length) std::swap(rest, more.rest);
  if (rest && more.rest) accumulate(rest->length, more.rest->length);
  if (!rest) rest = std::move(more.rest);
}

Findings find_findings(const TraceView& view, Interval own,
                       const std::vector<DeviceSummary>& devices,
                       const std::vector<DeviceSummary>& in_steps) {
  const Trace& trace = view.trace();
  const RankGroups ranks = group_by_rank(trace);
  Findings findings = ranks.count == 1 ? judge_rank(view, own, devices, in_steps)
                                       : judge_each_rank(view, own, ranks);
  if (std::optional<Finding> finding = throttled(view, in_steps.empty() ? devices : in_steps)) {
    if (findings.loop) price_per_step(*finding, findings.loop->steps);
    findings.list.push_back(*std::move(finding));
  }
  return findings;
}

}  // namespace warptrace
