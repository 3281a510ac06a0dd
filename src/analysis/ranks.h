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

// The rank that the others wait for.
struct SlowestRank {
  std::int32_t rank = 0;
  std::string host;
  Time own_time = 0;         // its span, less the communication that no other kernel hides
  Time median_own_time = 0;  // of the other ranks
};

// Nothing unless there are several ranks. Unless the matched collectives have told which it is, it
// is the one with the most time of its own. Of a rank with several GPUs, the slowest counts.
std::optional<SlowestRank> find_slowest_rank(const std::vector<DeviceSummary>& devices,
                                             std::optional<std::int32_t> waited_for);

}  // namespace warptrace
