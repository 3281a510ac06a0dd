#include "analysis/job_judgement.h"

#include <algorithm>
#include <map>
#include <utility>

#include "analysis/collectives/collective_hang.h"
#include "analysis/findings/job_rules.h"
#include "base/text.h"

namespace warptrace {
namespace {

// Returns the rank that the others wait for most.
std::optional<std::int32_t> judge_together(const Job& job, Report& report) {
  const JobContext context(job, report.loop ? &report.loop->steps : nullptr);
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

// The files of two runs, or a run's and its stalls', have the same ranks. Each file goes to the
// first job that lacks its ranks.
std::vector<std::vector<RankOutline>> sort_into_jobs(std::vector<RankOutline> outlines) {
  std::vector<std::vector<RankOutline>> jobs;
  std::map<std::optional<std::int32_t>, std::size_t> jobs_with_rank;
  for (auto first = outlines.begin(); first != outlines.end();) {
    const auto end = std::find_if(first, outlines.end(), [&](const RankOutline& one) {
      return one.origin.file != first->origin.file;
    });
    std::size_t job = 0;
    for (const RankOutline& one : std::span(first, end))
      job = std::max(job, jobs_with_rank[one.origin.rank]);
    jobs.resize(std::max(jobs.size(), job + 1));
    for (; first != end; ++first) {
      jobs_with_rank[first->origin.rank] = job + 1;
      jobs[job].push_back(std::move(*first));
    }
  }
  return jobs;
}

void judge_apart(std::vector<std::vector<RankOutline>> jobs, Report& report) {
  if (jobs[0].size() > 1 && jobs[1].front().origin.rank) {
    report.warnings.push_back(
        {"repeated-ranks",
         concat(jobs[1].front().origin.file,
                " has a rank that another file has too, so these are taken as several jobs. To see "
                "who waits for whom, name one file for each rank.")});
  }
  for (std::vector<RankOutline>& ranks : jobs) {
    const Job job(std::move(ranks));
    const JobContext context(job, nullptr);
    if (std::optional<Straggler> late = straggler(context))
      keep_costliest(report.findings, std::move(late->finding));
    if (std::optional<Finding> exposed = exposed_communication(context))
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
  std::vector<std::vector<RankOutline>> jobs =
      sort_into_jobs(std::move(std::exchange(alone.outlines, {}).list()));
  if (jobs.size() == 1) {
    Job job(std::move(jobs[0]));
    waited_for = judge_together(job, report);
    for (RankOutline& outline : std::move(job).take_ranks()) alone.outlines.add(std::move(outline));
  } else if (!jobs.empty()) {
    judge_apart(std::move(jobs), report);
  }
  report.slowest_rank = find_slowest_rank(
      report.rank_devices.empty() ? report.devices : report.rank_devices, waited_for);
  if (std::optional<RunFailure> hang = explain_collective_hang(
          alone.standings, report.failure && report.failure->id == kHungHost);
      hang && (!report.failure || is_nearer_the_cause(*hang, *report.failure)))
    report.failure = std::move(hang);
}

}  // namespace warptrace
