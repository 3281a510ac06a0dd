#include "analysis/job_judgement.h"

#include <algorithm>
#include <map>
#include <utility>

#include "analysis/collectives/collective_hang.h"
#include "analysis/findings/job_rules.h"
#include "base/text.h"

namespace warptrace {
namespace {

// A rank that waits for input takes the job's requests. One that sleeps while the others are in a
// collective more likely holds them up.
void settle_rest_of_late_rank(std::optional<Straggler>& late, std::optional<RestSummary>& rest) {
  if (!late || !rest || !rest->is_first_of(late->finding.where)) return;
  if (!rest->is_asleep) return late.reset();
  rest.reset();
  late->finding.fix =
      "Remove the sleep. If it only waits there for its next request, no time is lost.";
}

// Returns the rank that the others wait for most.
std::optional<std::int32_t> judge_together(const Job& job, Report& report) {
  const JobContext context(job, report.loop ? &report.loop->steps : nullptr);
  std::optional<Straggler> late = straggler(context);
  settle_rest_of_late_rank(late, report.rest);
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

const std::string& file_in(const RankOutline& outline) { return outline.origin.file; }
const std::string& file_in(const RankStanding& standing) { return standing.file; }
std::optional<std::int32_t> rank_in(const RankOutline& outline) { return outline.origin.rank; }
std::optional<std::int32_t> rank_in(const RankStanding& standing) { return standing.rank; }

// The files of two runs, or a run's and its stalls', have the same ranks. Each file goes to the
// first job that lacks its ranks.
template <class Rank>
std::vector<std::vector<Rank>> sort_into_jobs(std::vector<Rank> ranks) {
  std::vector<std::vector<Rank>> jobs;
  std::map<std::optional<std::int32_t>, std::size_t> jobs_with_rank;
  for (auto first = ranks.begin(); first != ranks.end();) {
    const auto end = std::find_if(first, ranks.end(),
                                  [&](const Rank& one) { return file_in(one) != file_in(*first); });
    std::size_t job = 0;
    for (const Rank& one : std::span(first, end)) job = std::max(job, jobs_with_rank[rank_in(one)]);
    jobs.resize(std::max(jobs.size(), job + 1));
    for (; first != end; ++first) {
      jobs_with_rank[rank_in(*first)] = job + 1;
      jobs[job].push_back(std::move(*first));
    }
  }
  return jobs;
}

// Of a process that is in several files, as in a run's and a snapshot's, the last sight counts.
void drop_earlier_sights(std::vector<RankStanding>& standings) {
  std::map<std::pair<std::optional<std::int32_t>, std::uint32_t>, Time> last;
  for (const RankStanding& one : standings) {
    Time& time = last.try_emplace({one.rank, one.pid}, one.last_seen).first->second;
    time = std::max(time, one.last_seen);
  }
  std::erase_if(standings, [&](const RankStanding& one) {
    return one.last_seen < last.at({one.rank, one.pid});
  });
}

// Of several jobs, that of the first one in which a rank is to blame.
std::optional<RunFailure> find_collective_hang(std::vector<RankStanding> standings,
                                               bool has_hung_host) {
  drop_earlier_sights(standings);
  std::optional<RunFailure> found;
  for (const std::vector<RankStanding>& job : sort_into_jobs(std::move(standings))) {
    std::optional<RunFailure> hang = explain_collective_hang(job, has_hung_host);
    if (hang && hang->rank) return hang;
    if (!found) found = std::move(hang);
  }
  return found;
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

void judge_job(std::vector<RankOutline> outlines, std::vector<RankStanding> standings,
               Report& report) {
  std::optional<std::int32_t> waited_for;
  std::vector<std::vector<RankOutline>> jobs = sort_into_jobs(std::move(outlines));
  if (jobs.size() == 1) {
    waited_for = judge_together(Job(std::move(jobs[0])), report);
  } else if (!jobs.empty()) {
    judge_apart(std::move(jobs), report);
  }
  report.slowest_rank = find_slowest_rank(
      report.rank_devices.empty() ? report.devices : report.rank_devices, waited_for);
  if (std::optional<RunFailure> hang = find_collective_hang(
          std::move(standings), report.failure && report.failure->id == kHungHost);
      hang && (!report.failure || is_nearer_the_cause(*hang, *report.failure)))
    report.failure = std::move(hang);
}

}  // namespace warptrace
