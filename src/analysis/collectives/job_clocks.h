#pragma once

#include <span>
#include <vector>

#include "analysis/collectives/rank_outline.h"

namespace warptrace {

// Brings ranks onto one clock, by moving the times of their outlines. Hosts' wall clocks differ by
// more than a collective takes, but its ranks all end it at nearly the same moment.
class JobClocks {
 public:
  // One moment, as two ranks have it.
  struct Reading {
    Time reference = 0;
    Time own = 0;
  };

  explicit JobClocks(std::vector<RankOutline>& ranks);

  Index group_of(Index rank) const { return group_of_[rank]; }
  bool are_tied(Index one, Index other) const { return group_of_[one] == group_of_[other]; }
  // The readings are in the order of time. With none, the two clocks are taken to agree.
  void tie(Index reference, Index rank, std::span<const Reading> readings);

  // By how much the rank's clock was behind the first rank's. Nothing if they were never tied.
  std::optional<Time> correction(Index rank) const;

 private:
  std::vector<RankOutline>& ranks_;
  std::vector<Index> group_of_;
  std::vector<std::vector<Index>> groups_;
};

// Of `reference - own`. There must be some.
Time median_offset(std::span<const JobClocks::Reading> readings);

}  // namespace warptrace
