#include "analysis/job_judgement.h"

#include <algorithm>

#include "analysis/collectives/collective_hang.h"
#include "analysis/findings/job_rules.h"

namespace warptrace {
namespace {

// Returns the rank that the others wait for most.
std::optional<std::int32_t> judge_together(const Job& job, Report& report) {
  const JobContext context(job, report.loop ? &*report.loop : nullptr);
  std::optional<Straggler> late = straggler(context);
  const std::vector<Index> late_ranks = late ? late->ranks : std::vector<Index>();
  price_for_job(context, late_ranks, report.findings);
  if (late) report.findings.push_back(std::move(late->finding));
  if (std::optional<Finding> exposed = exposed_communication(context))
    report.findings.push_back(*std::move(exposed));

  report.ranks = summarize_ranks(job, context.lateness);
  add_waiting(job, false, report.collectives);
  if (report.in_steps) add_waiting(job, true, report.in_steps->collectives);
  std::ranges::move(warnings_about_ranks(job), std::back_inserter(report.warnings));
  if (!late_ranks.empty()) return job.ranks()[late_ranks.front()].origin.rank;
  const auto most = std::ranges::max_element(report.ranks, {}, &RankSummary::caused);
  return most == report.ranks.end() || most->caused == 0 ? std::nullopt : most->rank;
}

void judge_each_alone(const std::vector<RankOutline>& outlines, Report& report) {
  for (const RankOutline& outline : outlines) {
    const Job job({outline});
    if (auto exposed =
            exposed_communication(JobContext(job, report.loop ? &*report.loop : nullptr)))
      keep_costliest(report.findings, *std::move(exposed));
  }
}

}  // namespace

void judge_job(Report& report) {
  RanksAlone& alone = report.ranks_alone;
  alone.findings = report.findings;
  alone.warnings = report.warnings;
  alone.failure = report.failure;

  std::optional<std::int32_t> waited_for;
  if (std::vector<RankOutline>& outlines = alone.outlines.list();
      has_rank_in_several_files(outlines, &RankOutline::origin)) {
    judge_each_alone(outlines, report);
  } else if (!outlines.empty()) {
    Job job(std::move(outlines));
    waited_for = judge_together(job, report);
    outlines = std::move(job).take_ranks();
  }
  report.slowest_rank = find_slowest_rank(
      report.rank_devices.empty() ? report.devices : report.rank_devices, waited_for);
  if (std::optional<RunFailure> hang = explain_collective_hang(alone.standings);
      hang && (!report.failure || is_nearer_the_cause(*hang, *report.failure)))
    report.failure = std::move(hang);
}

}  // namespace warptrace
