#include "analysis/collectives/job.h"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "analysis/percentiles.h"

namespace warptrace {
namespace {

std::vector<RankOutline> in_order_of_ranks(std::vector<RankOutline> outlines) {
  std::erase_if(outlines, [](const RankOutline& rank) { return rank.collectives.empty(); });
  std::ranges::stable_sort(outlines, {}, [](const RankOutline& rank) { return rank.order(); });
  return outlines;
}

Interval outlined_part(const RankOutline& rank) {
  const Time first = rank.is_trimmed ? rank.collectives.front().end : -kForever;
  return {std::clamp(first, rank.judged.start, rank.judged.end), rank.judged.end};
}

Index most_waited_for(const std::vector<RankOutline>& ranks, const Matching& matching) {
  std::vector<Time> caused(ranks.size());
  for (Index rank = 0; rank < ranks.size(); ++rank) {
    for (Index row = 0; row < ranks[rank].collectives.size(); ++row) {
      const Index index = matching.meeting_of[rank][row];
      const OutlinedCollective& own = ranks[rank].collectives[row];
      if (index != kNone && ranks[rank].judged.holds(own.start))
        accumulate(caused[matching.meetings[index].last_rank],
                   matching.meetings[index].waiting_of(own));
    }
  }
  return static_cast<Index>(std::ranges::max_element(caused) - caused.begin());
}

}  // namespace

Job::Job(std::vector<RankOutline> outlines)
    : ranks_(in_order_of_ranks(std::move(outlines))),
      matching_(match_collectives(ranks_)),
      visits_(ranks_.size()) {
  if (ranks_.empty()) return;
  find_window();
  Time first_start = kForever;
  for (const Index rank : judged_ranks_)
    first_start = std::min(first_start, outlined_part(ranks_[rank]).start);
  for (Index rank = 0; rank < ranks_.size(); ++rank) {
    find_visits(rank);
    measure_own_times(rank, first_start);
  }
}

// A rank in which no steps were found still takes part in the others'.
void Job::find_window() {
  const bool has_steps = std::ranges::any_of(ranks_, &RankOutline::steps);
  std::vector<Time> starts;
  std::vector<Time> ends;
  for (const RankOutline& rank : ranks_) {
    if (has_steps && rank.steps == 0) continue;
    starts.push_back(outlined_part(rank).start);
    ends.push_back(-rank.judged.end);  // of two, the median is then the later
  }
  const Interval usual{percentiles_of(starts).median, -percentiles_of(ends).median};
  const auto share_covered = [&](Interval span) {
    return share_of(100, duration(overlap(span, usual)), duration(usual));
  };
  std::vector<Time> shares;
  for (const RankOutline& rank : ranks_) shares.push_back(share_covered(outlined_part(rank)));
  // A short trace narrows the window for all only if the comparison needs it.
  constexpr Time kMost = 75;
  constexpr Time kLeast = 25;
  const bool needs_short =
      std::ranges::count_if(shares, [](Time share) { return share >= kMost; }) < 2 ||
      shares[most_waited_for(ranks_, matching_)] < kMost;
  for (Index rank = 0; rank < ranks_.size(); ++rank) {
    const Interval common = overlap(window_, outlined_part(ranks_[rank]));
    if (shares[rank] < (needs_short ? kLeast : kMost) || share_covered(common) < kLeast) continue;
    judged_ranks_.push_back(rank);
    window_ = common;
  }
  if (judged_ranks_.empty()) window_ = {};
}

void Job::find_visits(Index rank) {
  const RankOutline& outline = ranks_[rank];
  const bool is_judged = std::ranges::binary_search(judged_ranks_, rank);
  std::vector<Visit>& visits = visits_[rank];
  for (Index row = 0; row < outline.collectives.size(); ++row) {
    const OutlinedCollective& collective = outline.collectives[row];
    if (outline.series[collective.series].shares_kernel && !visits.empty()) {
      ++visits.back().meetings;
    } else {
      visits.push_back({.row = row, .is_judged = is_judged && window_.holds(collective.start)});
    }
    if (matching_.meeting_of[rank][row] == kNone) continue;
    const Meeting& meeting = matching_.meetings[matching_.meeting_of[rank][row]];
    Visit& visit = visits.back();
    const bool has_waited = meeting.waiting_of(collective) > visit.waiting;
    if (has_waited) visit.waiting = meeting.waiting_of(collective);
    if (has_waited || visit.late_rank == kNone)
      visit.late_rank = has_waited ? meeting.last_rank : rank;
    // All the ranks of a collective are judged with it, or none.
    if (has_waited) visit.is_judged = is_judged && window_.holds(meeting.last_start);
  }
  std::ranges::stable_sort(visits, {},
                           [&](const Visit& visit) { return collective(rank, visit).ready; });
}

void Job::measure_own_times(Index rank, Time first_start) {
  std::vector<Interval> stretches;
  for (const OutlinedCollective& collective : ranks_[rank].collectives) {
    if (collective.blocked > 0)
      stretches.push_back({collective.end - collective.blocked, collective.end});
  }
  const IntervalSet blocked(std::move(stretches));
  Time since = first_start;
  Time computed = kForever;
  for (Visit& visit : visits_[rank]) {
    const Time ready = collective(rank, visit).ready;
    if (ready > since) visit.own_time = ready - since - blocked.length_in({since, ready});
    since = std::max(since, ready);
    const Time more = collective(rank, visit).computed - computed;
    computed += more;
    if (more >= 0) visit.idle_time = std::max<Time>(visit.own_time - more, 0);
  }
}

std::vector<std::vector<Index>> Job::judged_groups() const {
  std::vector<std::vector<Index>> groups(ranks_.size());
  for (const Index rank : judged_ranks_) groups[matching_.group_of[rank]].push_back(rank);
  std::erase(groups, std::vector<Index>());
  return groups;
}

Time Job::in_window(Index rank, Time total) const {
  return share_of(total, duration(window_), duration(ranks_[rank].judged));
}

bool Job::has_shared_gpu() const {
  std::set<std::string_view> seen;
  return std::ranges::any_of(ranks_, [&seen](const RankOutline& rank) {
    return !rank.origin.gpu_uuid.empty() && !seen.insert(rank.origin.gpu_uuid).second;
  });
}

}  // namespace warptrace
