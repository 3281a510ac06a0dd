#include "analysis/findings/findings.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "analysis/findings/rule_context.h"
#include "analysis/ranks.h"
#include "base/parallel.h"
#include "trace/partition.h"

namespace warptrace {
namespace {

Findings apply_rules(const TraceView& view, const std::vector<DeviceSummary>& devices) {
  // Without calls, or with work left out, there is no telling what waited for what.
  const Trace& trace = view.trace();
  if (trace.calls.empty() || trace.operations.empty() ||
      trace.processes[trace.process_of(trace.operations[0])].omits_work)
    return {};
  const RuleContext context(view, devices);
  if (duration(context.run()) <= 0) return {};

  std::array<std::optional<Finding>, kRules.size()> results;
  std::vector<std::function<void()>> tasks;
  for (std::size_t rule = 0; rule < kRules.size(); ++rule)
    tasks.emplace_back([&, rule] { results[rule] = kRules[rule].apply(context); });
  run_in_parallel(tasks);

  Findings findings{.model_error = context.model_error()};
  std::vector<std::string_view> suppressed;
  for (std::size_t rule = 0; rule < kRules.size(); ++rule) {
    std::optional<Finding>& result = results[rule];
    if (!result) continue;
    result->id = kRules[rule].id;
    findings.list.push_back(*std::move(result));
    suppressed.push_back(kRules[rule].suppresses);
  }
  std::erase_if(findings.list, [&](const Finding& finding) {
    return std::ranges::count(suppressed, finding.id) > 0;
  });
  return findings;
}

Findings judge_rank(const TraceView& view, const std::vector<DeviceSummary>& devices) {
  Findings findings = apply_rules(view, devices);
  for (const DeviceSummary& device : devices) {
    if (device.rank && view.idle_causes().covers(device.device))
      findings.rank_devices.push_back(device);
  }
  return findings;
}

Findings judge_each_rank(const Trace& trace, const RankGroups& ranks) {
  const Partition by_rank(trace, ranks.group_of_process, ranks.count);
  Findings findings;
  for (std::size_t group = 0; group < by_rank.size(); ++group) {
    const TraceView rank(by_rank.part(group));
    if (rank.trace().operations.empty()) continue;
    std::vector<DeviceSummary> devices;
    run_in_parallel(
        {[&] { rank.idle_causes(); }, [&] { devices = summarize_devices(rank.trace()); }});
    for (DeviceSummary& device : devices) device.idle = rank.idle_causes().total(device.device);
    findings.add(judge_rank(rank, devices));
  }
  return findings;
}

}  // namespace

void Findings::add(Findings more) {
  for (Finding& finding : more.list) keep_costliest(list, std::move(finding));
  model_error = std::max(model_error, more.model_error);
  std::ranges::move(more.rank_devices, std::back_inserter(rank_devices));
}

Findings find_findings(const TraceView& view, const std::vector<DeviceSummary>& devices) {
  const Trace& trace = view.trace();
  const RankGroups ranks = group_by_rank(trace);
  Findings findings = ranks.count == 1 ? judge_rank(view, devices) : judge_each_rank(trace, ranks);
  for (const std::optional<Finding>& finding :
       {throttled(view, devices), straggler(findings.rank_devices, trace.origin)}) {
    if (finding) findings.list.push_back(*finding);
  }
  return findings;
}

}  // namespace warptrace
