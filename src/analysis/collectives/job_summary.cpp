#include "analysis/collectives/job_summary.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/text.h"
#include "base/units.h"

namespace warptrace {
namespace {

struct RankRun {
  std::int64_t first = 0;
  std::int64_t last = 0;
};

std::string describe_runs(const std::vector<RankRun>& runs, std::string_view noun) {
  constexpr std::size_t kMaxParts = 6;
  std::vector<std::string> parts;
  std::uint64_t more = 0;
  for (const auto [first, last] : runs) {
    if (parts.size() >= kMaxParts) {
      more += static_cast<std::uint64_t>(last - first + 1);
    } else if (last > first + 1) {
      parts.push_back(concat(first, " to ", last));
    } else {
      for (std::int64_t rank = first; rank <= last; ++rank) parts.push_back(concat(rank));
    }
  }
  if (parts.empty()) return {};
  if (more > 0) parts.push_back(format_count(more) + " more");
  const std::string last = parts.back();
  parts.pop_back();
  const bool is_one = parts.empty() && runs.front().first == runs.front().last;
  return concat(noun, is_one ? " " : "s ", join(parts, ", "), parts.empty() ? "" : " and ", last);
}

bool is_mostly_matched(const Job& job) {
  std::int64_t balance = 0;
  for (const Index rank : job.judged_ranks()) {
    for (const Job::Visit& visit : job.visits(rank)) {
      if (visit.is_judged) balance += visit.late_rank == kNone ? -1 : 1;
    }
  }
  return job.is_matched() && balance >= 0;
}

}  // namespace

std::string describe_ranks(const std::vector<std::int32_t>& ranks, std::string_view noun) {
  std::vector<RankRun> runs;
  for (const std::int32_t rank : ranks) {
    if (runs.empty() || rank > runs.back().last + 1) runs.push_back({rank, rank});
    runs.back().last = rank;
  }
  return describe_runs(runs, noun);
}

std::string describe_missing_ranks(const std::vector<std::int32_t>& ranks,
                                   std::uint32_t world_size) {
  std::vector<RankRun> runs;
  std::int64_t next = 0;
  for (const std::int64_t rank : ranks) {
    if (rank > next) runs.push_back({next, rank - 1});
    next = rank + 1;
  }
  if (std::cmp_less(next, world_size)) runs.push_back({next, world_size - 1});
  return describe_runs(runs, "rank");
}

std::vector<RankSummary> summarize_ranks(const Job& job, const Lateness& lateness) {
  std::vector<RankSummary> summaries;
  if (!job.is_matched()) return summaries;
  for (const Index rank : job.judged_ranks()) {
    const RankOutline& outline = job.ranks()[rank];
    const Lateness::Rank& own = lateness.of(rank);
    summaries.push_back({outline.origin.rank, outline.origin.host, outline.origin.gpu, own.matched,
                         own.came_last, own.waiting, own.caused,
                         job.matching().clock_corrections[rank]});
  }
  return summaries;
}

void add_waiting(const Job& job, bool only_judged, std::vector<CollectiveTotal>& rows) {
  struct Matched {
    Time time = 0;
    Time waiting = 0;
  };
  std::map<std::string, Matched> by_key;
  for (Index rank = 0; rank < job.ranks().size(); ++rank) {
    std::map<std::pair<Index, std::uint32_t>, Matched> by_series_and_size;
    for (const Job::Visit& visit : job.visits(rank)) {
      if (visit.late_rank == kNone || (only_judged && !visit.is_judged)) continue;
      const OutlinedCollective& collective = job.collective(rank, visit);
      Matched& sum =
          by_series_and_size[{collective.series, CollectiveTotal::class_of_size(collective.bytes)}];
      accumulate(sum.time, duration(collective));
      accumulate(sum.waiting, visit.waiting);
    }
    for (const auto& [key, more] : by_series_and_size) {
      Matched& sum =
          by_key[CollectiveTotal::key_of(job.ranks()[rank].series[key.first].name, key.second)];
      accumulate(sum.time, more.time);
      accumulate(sum.waiting, more.waiting);
    }
  }
  for (CollectiveTotal& row : rows) {
    const auto matched = by_key.find(row.key());
    row.waiting.reset();
    if (matched != by_key.end())
      row.waiting = share_of(row.total, matched->second.waiting, matched->second.time);
  }
}

std::vector<Warning> warnings_about_ranks(const Job& job) {
  std::vector<std::int32_t> present;
  std::vector<std::int32_t> left_out;
  std::uint32_t world_size = 0;
  for (Index rank = 0; rank < job.ranks().size(); ++rank) {
    const RankOutline& outline = job.ranks()[rank];
    if (!outline.origin.rank) continue;
    world_size = std::max(world_size, outline.world_size);
    present.push_back(*outline.origin.rank);
    if (!std::ranges::binary_search(job.judged_ranks(), rank)) left_out.push_back(present.back());
  }
  std::vector<Warning> warnings;
  if (present.empty() || present.front() == present.back()) return warnings;
  if (const std::string missing = describe_missing_ranks(present, world_size); !missing.empty()) {
    warnings.push_back(
        {kMissingRanks, concat("There are no collectives of ", missing,
                               " here, so any waiting for a missing rank counts as transfer.")});
  }
  if (!is_mostly_matched(job)) {
    warnings.push_back(
        {kUnmatchedRanks,
         "Most of the ranks' collectives do not line up, so there is little telling who waits for "
         "whom. The ranks may share no communicator, or have been traced at different times."});
  } else if (!left_out.empty()) {
    warnings.push_back(
        {"short-ranks",
         concat("The trace of ", describe_ranks(left_out),
                " covers only a part of the others' time, so those are compared without it.")});
  }
  if (job.is_matched() && std::ranges::any_of(job.ranks(), &RankOutline::is_trimmed)) {
    warnings.push_back(
        {"sampled-collectives",
         concat("The ranks are compared over their last ", format_duration(duration(job.window())),
                ", and waiting and savings are scaled up from that. --from and --to choose another "
                "stretch.")});
  }
  return warnings;
}

}  // namespace warptrace
