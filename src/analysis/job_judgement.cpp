#include "analysis/job_judgement.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "analysis/collectives/collective_hang.h"
#include "analysis/collectives/job_sorting.h"
#include "analysis/findings/job_rules.h"
#include "base/text.h"
#include "trace/clock_alignment.h"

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

// Of each kind in `all`, that of the job's rank which it costs most.
std::vector<Finding> findings_of_ranks(const Job& job, const std::vector<Finding>& all) {
  std::vector<Finding> found;
  for (const Finding& finding : all) {
    if (std::ranges::any_of(job.ranks(), [&](const RankOutline& rank) {
          return rank.origin.file == finding.evidence.file;
        })) {
      found.push_back(finding);
      continue;
    }
    for (const RankOutline& rank : job.ranks()) {
      if (const Finding* own = rank.finding(finding.id)) keep_costliest(found, *own);
    }
  }
  return found;
}

// Adds the job's findings to the report, and those of its ranks for what they cost it. Returns the
// late ranks.
std::vector<Index> add_findings_of_job(const JobContext& context,
                                       const std::vector<Finding>& of_all_ranks, Report& report) {
  std::optional<Straggler> late = straggler(context);
  settle_rest_of_late_rank(late, report.rest);
  std::vector<Index> late_ranks = late ? late->ranks : std::vector<Index>();
  std::vector<Finding> findings = findings_of_ranks(context.job, of_all_ranks);
  price_for_job(context, late_ranks, findings);
  if (late) findings.push_back(std::move(late->finding));
  if (std::optional<Finding> exposed = exposed_communication(context))
    findings.push_back(*std::move(exposed));
  for (Finding& finding : findings) keep_costliest(report.findings, std::move(finding));
  return late_ranks;
}

// Returns the rank that the others wait for most.
std::optional<std::int32_t> describe_ranks_of_job(const JobContext& context,
                                                  const std::vector<Index>& late_ranks,
                                                  Report& report) {
  const Job& job = context.job;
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

FileOfRanks describe_file(std::span<const RankOutline> outlines) {
  FileOfRanks file;
  for (const RankOutline& outline : outlines) {
    file.ranks.insert(outline.origin.rank);
    file.time = hull(file.time, outline.judged);
  }
  return file;
}

// A launcher may have the number of its machine for a rank, which is a worker's on another.
FileOfRanks describe_file(std::span<const RankStanding> standings) {
  const bool has_workers = std::ranges::any_of(standings, &RankStanding::communicates);
  FileOfRanks file;
  for (const RankStanding& standing : standings) {
    if (standing.communicates() || !has_workers) file.ranks.insert(standing.rank);
    file.time = hull(file.time, shifted(standing.life, standing.wall_origin));
  }
  return file;
}

template <class Rank>
std::vector<std::vector<Rank>> sort_into_jobs(std::vector<Rank> ranks) {
  std::vector<std::span<Rank>> parts;
  std::vector<FileOfRanks> files;
  for (auto first = ranks.begin(); first != ranks.end();) {
    const auto end = std::find_if(first, ranks.end(),
                                  [&](const Rank& one) { return file_in(one) != file_in(*first); });
    files.push_back(describe_file(parts.emplace_back(std::exchange(first, end), end)));
  }
  std::vector<std::vector<Rank>> jobs;
  const std::vector<std::size_t> numbers = number_jobs(files);
  for (std::size_t at = 0; at < parts.size(); ++at) {
    jobs.resize(std::max(jobs.size(), numbers[at] + 1));
    std::ranges::move(parts[at], std::back_inserter(jobs[numbers[at]]));
  }
  return jobs;
}

// Of a process that is in several files, as in a run's and a snapshot's, the last sight counts. In
// a container each run has the same pids, but not the same clock.
void drop_earlier_sights(std::vector<RankStanding>& standings) {
  const auto process_of = [](const RankStanding& one) {
    return std::tuple(one.rank, one.pid, one.wall_origin);
  };
  std::map<decltype(process_of(standings[0])), Time> last;
  for (const RankStanding& one : standings) {
    Time& time = last.try_emplace(process_of(one), one.life.end).first->second;
    time = std::max(time, one.life.end);
  }
  std::erase_if(standings,
                [&](const RankStanding& one) { return one.life.end < last.at(process_of(one)); });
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

// Returns the rank that the others wait for most, if there is just one job.
std::optional<std::int32_t> judge_outlines(std::vector<RankOutline> outlines, Report& report) {
  // The findings of other files stay as they are.
  std::set<std::string> files;
  for (const RankOutline& outline : outlines) files.insert(outline.origin.file);
  const std::vector<Finding> of_all_ranks = report.findings;
  std::erase_if(report.findings,
                [&](const Finding& finding) { return files.contains(finding.evidence.file); });

  std::vector<std::vector<RankOutline>> jobs = sort_into_jobs(std::move(outlines));
  const bool is_one = jobs.size() == 1;
  if (jobs.size() > 1 && jobs[1].front().origin.rank &&
      std::ranges::any_of(jobs, [](const auto& ranks) { return ranks.size() > 1; })) {
    report.warnings.push_back(
        {"repeated-ranks",
         concat(jobs[1].front().origin.file,
                " has a rank that another file has too, so these are taken as several jobs. To see "
                "who waits for whom, name one file for each rank.")});
  }
  for (std::vector<RankOutline>& ranks : jobs) {
    const Job job(std::move(ranks));
    const JobContext context(job, is_one && report.loop ? &report.loop->steps : nullptr);
    const std::vector<Index> late_ranks = add_findings_of_job(context, of_all_ranks, report);
    if (is_one) return describe_ranks_of_job(context, late_ranks, report);
  }
  return std::nullopt;
}

}  // namespace

void judge_job(std::vector<RankOutline> outlines, std::vector<RankStanding> standings,
               Report& report) {
  const std::optional<std::int32_t> waited_for = judge_outlines(std::move(outlines), report);
  report.slowest_rank = find_slowest_rank(
      report.rank_devices.empty() ? report.devices : report.rank_devices, waited_for);
  if (std::optional<RunFailure> hang = find_collective_hang(
          std::move(standings), report.failure && report.failure->id == kHungHost);
      hang && (!report.failure || is_nearer_the_cause(*hang, *report.failure)))
    report.failure = std::move(hang);
}

}  // namespace warptrace
