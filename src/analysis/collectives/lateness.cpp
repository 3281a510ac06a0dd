#include "analysis/collectives/lateness.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "analysis/percentiles.h"

namespace warptrace {
namespace {

// Of sorted times, of which `own` is one.
Time median_of_others(std::span<const Time> sorted, Time own) {
  if (sorted.size() < 2) return own;
  const std::size_t middle = (sorted.size() - 1) / 2;  // of two others, the greater
  return sorted[own <= sorted[middle] ? middle + 1 : middle];
}

}  // namespace

Lateness::Lateness(const Job& job) : job_(job), ranks_(job.ranks().size()), usual_(ranks_.size()) {
  count_waits();
  find_usual_times();
  for (const std::vector<Index>& group : job.judged_groups()) {
    find_excesses(group);
    find_kernel_excesses(group);
  }
}

void Lateness::count_waits() {
  for (const Index rank : job_.judged_ranks()) {
    Rank& own = ranks_[rank];
    for (const Job::Visit& visit : job_.visits(rank)) {
      if (!visit.is_judged) continue;
      accumulate(own.blocked, job_.collective(rank, visit).blocked);
      if (visit.late_rank == kNone) continue;
      ++own.matched;
      const Index meeting = job_.matching().meeting_of[rank][visit.row];
      if (meeting != kNone && job_.matching().meetings[meeting].last_rank == rank) ++own.came_last;
      accumulate(own.waiting, visit.waiting);
      accumulate(ranks_[visit.late_rank].caused, visit.waiting);
    }
  }
}

// The ranks of a send and a receive are at different points of their programs.
void Lateness::find_usual_times() {
  const Matching& matching = job_.matching();
  const auto meeting_of_equals = [&](Index rank, const Job::Visit& visit) {
    const Index meeting = matching.meeting_of[rank][visit.row];
    return job_.series(rank, visit).peer == kUnknown ? meeting : kNone;
  };
  std::vector<std::size_t> firsts = {0};  // of each meeting's own times
  for (const Meeting& meeting : matching.meetings) firsts.push_back(firsts.back() + meeting.ranks);
  std::vector<std::size_t> ends = firsts;
  std::vector<Time> own_times(firsts.back());
  for (Index rank = 0; rank < ranks_.size(); ++rank) {
    for (const Job::Visit& visit : job_.visits(rank)) {
      if (const Index meeting = meeting_of_equals(rank, visit); meeting != kNone)
        own_times[ends[meeting]++] = visit.own_time;
    }
  }
  const auto times_of = [&](std::size_t meeting) {
    return std::span(own_times).subspan(firsts[meeting], ends[meeting] - firsts[meeting]);
  };
  for (std::size_t meeting = 0; meeting < matching.meetings.size(); ++meeting)
    std::ranges::sort(times_of(meeting));

  for (const Index rank : job_.judged_ranks()) {
    std::map<Index, std::vector<Time>> by_series;
    for (const Job::Visit& visit : job_.visits(rank)) {
      if (visit.is_judged) by_series[job_.collective(rank, visit).series].push_back(visit.own_time);
    }
    std::map<Index, Time> medians;
    for (auto& [series, times] : by_series) medians[series] = percentiles_of(times).median;
    Time beyond_peers = 0;
    for (const Job::Visit& visit : job_.visits(rank)) {
      const Index meeting = meeting_of_equals(rank, visit);
      usual_[rank].push_back(meeting == kNone
                                 ? medians[job_.collective(rank, visit).series]
                                 : median_of_others(times_of(meeting), visit.own_time));
      if (visit.is_judged && meeting != kNone) beyond_peers += visit.own_time - usual_[rank].back();
    }
    ranks_[rank].excess = std::max<Time>(beyond_peers, 0);
    join_simultaneous(rank);
  }
}

// Collectives that become ready together, on two streams, do so in either order on different ranks.
void Lateness::join_simultaneous(Index rank) {
  std::vector<Time>& usual = usual_[rank];
  for (std::size_t visit = usual.size(); visit-- > 1;) {
    const Time own = job_.visits(rank)[visit].own_time;
    if (own < kLongestOwnPause / 5 && usual[visit] > own)
      usual[visit - 1] += std::exchange(usual[visit], own) - own;
  }
}

// All ranks have the same window, so the one that is blocked least has most of its own to do.
void Lateness::find_excesses(const std::vector<Index>& group) {
  constexpr std::size_t kSlices = 8;
  std::vector<std::array<Time, kSlices + 1>> blocked;  // the last is for them all
  for (const Index rank : group) {
    blocked.emplace_back().back() = ranks_[rank].blocked;
    for (const Job::Visit& visit : job_.visits(rank)) {
      if (!visit.is_judged) continue;
      const OutlinedCollective& collective = job_.collective(rank, visit);
      const Time slice =
          (collective.end - job_.window().start) / (duration(job_.window()) / Time{kSlices} + 1);
      blocked.back()[static_cast<std::size_t>(std::clamp<Time>(slice, 0, kSlices - 1))] +=
          collective.blocked;
    }
  }
  std::vector<std::size_t> slices_ahead(group.size());
  for (std::size_t slice = 0; slice <= kSlices; ++slice) {
    std::vector<Time> sorted;
    for (const auto& own : blocked) sorted.push_back(own[slice]);
    std::ranges::sort(sorted);
    for (std::size_t at = 0; at < group.size(); ++at) {
      const Time excess = median_of_others(sorted, blocked[at][slice]) - blocked[at][slice];
      if (slice < kSlices) {
        slices_ahead[at] += excess < 0 ? 1 : 0;
        continue;
      }
      Rank& rank = ranks_[group[at]];
      rank.excess = std::max(rank.excess, excess);
      rank.is_steady = slices_ahead[at] <= 1;
    }
  }
}

void Lateness::find_kernel_excesses(const std::vector<Index>& group) {
  const auto compute_time = [this](Index rank) {
    return job_.in_window(rank, job_.ranks()[rank].compute_time);
  };
  std::vector<Time> sorted;
  std::ranges::transform(group, std::back_inserter(sorted), compute_time);
  std::ranges::sort(sorted);
  for (const Index rank : group)
    ranks_[rank].kernel_excess = compute_time(rank) - median_of_others(sorted, compute_time(rank));
}

// A pause that comes in every step is usual for its rank, but shows in an idle GPU.
Time Lateness::delay_of(Index rank, Index visit) const {
  const Job::Visit& own = job_.visits(rank)[visit];
  const bool has_no_equals = job_.series(rank, own).peer != kUnknown || own.late_rank == kNone;
  return std::max(own.own_time - usual_[rank][visit],
                  has_no_equals && !ranks_[rank].is_slow_on_gpu() ? own.idle_time : 0);
}

JobScenario Lateness::saving_own_time(const std::vector<Time>& by_rank) const {
  struct Shares {
    double of_delay = 0;
    double of_the_rest = 0;
  };
  std::vector<Shares> shares(ranks_.size());
  for (const Index rank : job_.judged_ranks()) {
    if (by_rank[rank] <= 0) continue;
    double delays = 0;
    double rest = 0;
    for (Index visit = 0; visit < usual_[rank].size(); ++visit) {
      if (!job_.visits(rank)[visit].is_judged) continue;
      delays += static_cast<double>(delay_of(rank, visit));
      rest += static_cast<double>(job_.visits(rank)[visit].own_time - delay_of(rank, visit));
    }
    const auto wanted = static_cast<double>(by_rank[rank]);
    shares[rank] = {std::min(wanted / (delays + 1), 1.0),
                    std::clamp((wanted - delays) / (rest + 1), 0.0, 1.0)};
  }
  return {.own_time_saved = [this, shares = std::move(shares)](Index rank, Index visit) {
    const Time delay = delay_of(rank, visit);
    return static_cast<Time>(shares[rank].of_delay * static_cast<double>(delay) +
                             shares[rank].of_the_rest *
                                 static_cast<double>(job_.visits(rank)[visit].own_time - delay));
  }};
}

JobScenario Lateness::evening_out() const {
  return {.own_time_saved = [this](Index rank, Index visit) {
    return job_.series(rank, job_.visits(rank)[visit]).peer == kUnknown &&
                   job_.visits(rank)[visit].late_rank != kNone
               ? delay_of(rank, visit)
               : 0;
  }};
}

}  // namespace warptrace
