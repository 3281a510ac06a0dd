#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "analysis/device_summary.h"

namespace warptrace {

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
