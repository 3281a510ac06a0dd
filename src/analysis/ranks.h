#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "analysis/device_summary.h"

namespace warptrace {

// The processes of a job, with a group for each rank and one for those without a rank. A trace of
// fewer than two ranks is a single group.
struct RankGroups {
  std::vector<Index> group_of_process;
  std::size_t count = 1;
};

RankGroups group_by_rank(const Trace& trace);

// The rank that the others wait for. Ranks that communicate all take equally long, so it is the one
// with the most time of its own: its span, less the communication that no other kernel hides.
struct SlowestRank {
  std::size_t device = 0;  // in the list that it was found in
  Time own_time = 0;
  Time median_own_time = 0;  // of the other ranks
};

// Nothing unless there are several ranks. Of a rank with several GPUs, the slowest counts.
std::optional<SlowestRank> find_slowest_rank(const std::vector<DeviceSummary>& devices);

}  // namespace warptrace
