#pragma once

#include <span>
#include <vector>

#include "analysis/collectives/matching.h"

namespace warptrace {

// The ranks of a job on one clock, with their collectives matched.
class Job {
 public:
  // One of a rank's kernels that communicate.
  struct Visit {
    Index row = 0;       // in its outline. Those that share its kernel follow.
    Index meetings = 1;  // how many rows that makes
    Index late_rank =
        kNone;           // the last that it waited for, which may be its own; kNone if unmatched
    Time waiting = 0;    // for that one; the rest of its time is transfer
    Time own_time = 0;   // that the rank spent unblocked since the one before was ready
    Time idle_time = 0;  // the part of that in which none of its kernels ran
    bool is_judged = false;  // it lies in window()
  };

  explicit Job(std::vector<RankOutline> outlines);

  const std::vector<RankOutline>& ranks() const { return ranks_; }
  const Matching& matching() const { return matching_; }
  bool is_matched() const { return !matching_.meetings.empty(); }

  // In the order in which they became ready.
  std::span<const Visit> visits(Index rank) const { return visits_[rank]; }
  const OutlinedCollective& collective(Index rank, const Visit& visit) const {
    return ranks_[rank].collectives[visit.row];
  }
  const CollectiveSeries& series(Index rank, const Visit& visit) const {
    return ranks_[rank].series[collective(rank, visit).series];
  }

  // The time that is judged: the steps, or else the work, as far as the ranks all have them.
  Interval window() const { return window_; }
  // Those that have that time. One whose file is cut very short is not among them.
  const std::vector<Index>& judged_ranks() const { return judged_ranks_; }
  // The same, by the groups that never meet each other.
  std::vector<std::vector<Index>> judged_groups() const;
  // The part of a total over the rank's judged time that falls into the window, if it is even.
  Time in_window(Index rank, Time total) const;

  // Whether two ranks take turns on one GPU, and so wait for that more than for each other.
  bool has_shared_gpu() const;

 private:
  void find_window();
  void find_visits(Index rank);
  void measure_own_times(Index rank, Time first_start);

  std::vector<RankOutline> ranks_;
  Matching matching_;
  Interval window_ = kAllTime;
  std::vector<Index> judged_ranks_;
  std::vector<std::vector<Visit>> visits_;
};

}  // namespace warptrace
