#include "analysis/collectives/job_sorting.h"

#include <algorithm>
#include <map>

namespace warptrace {
namespace {

std::optional<std::int32_t> most_repeated_rank(const std::vector<FileOfRanks>& files) {
  std::map<std::optional<std::int32_t>, std::size_t> counts;
  for (const FileOfRanks& file : files) {
    for (const std::optional<std::int32_t> rank : file.ranks) ++counts[rank];
  }
  const auto most =
      std::ranges::max_element(counts, {}, [](const auto& one) { return one.second; });
  return most == counts.end() ? std::nullopt : most->first;
}

// Returns jobs.size() if all have one of its ranks.
std::size_t choose_job(const std::vector<FileOfRanks>& jobs, const FileOfRanks& file) {
  std::size_t first_free = jobs.size();
  for (std::size_t job = 0; job < jobs.size(); ++job) {
    if (std::ranges::any_of(file.ranks, [&](auto rank) { return jobs[job].ranks.contains(rank); }))
      continue;
    const Interval together = overlap(file.time, jobs[job].time);
    if (together.start <= together.end) return job;
    first_free = std::min(first_free, job);
  }
  return first_free;
}

}  // namespace

std::vector<std::size_t> number_jobs(const std::vector<FileOfRanks>& files) {
  std::vector<std::size_t> numbers(files.size());
  std::vector<FileOfRanks> jobs;
  // Each file with that rank founds a job, so that the others have all of them to choose from.
  const std::optional<std::int32_t> founder = most_repeated_rank(files);
  for (const bool founds : {true, false}) {
    for (std::size_t at = 0; at < files.size(); ++at) {
      const FileOfRanks& file = files[at];
      if (file.ranks.contains(founder) != founds) continue;
      numbers[at] = founds ? jobs.size() : choose_job(jobs, file);
      if (numbers[at] == jobs.size()) jobs.emplace_back();
      FileOfRanks& job = jobs[numbers[at]];
      job.ranks.insert(file.ranks.begin(), file.ranks.end());
      job.time = hull(job.time, file.time);
    }
  }
  return numbers;
}

}  // namespace warptrace
