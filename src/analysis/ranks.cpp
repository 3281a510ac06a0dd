#include "analysis/ranks.h"

#include <algorithm>
#include <map>

namespace warptrace {

std::optional<SlowestRank> find_slowest_rank(const std::vector<DeviceSummary>& devices) {
  std::map<std::int32_t, SlowestRank> by_rank;
  for (std::size_t index = 0; index < devices.size(); ++index) {
    const DeviceSummary& device = devices[index];
    if (!device.rank) continue;
    const Time own = duration(device.span) - (device.communication - device.hidden_communication);
    SlowestRank& slowest = by_rank[*device.rank];
    if (own >= slowest.own_time) slowest = {.device = index, .own_time = own};
  }
  if (by_rank.size() < 2) return std::nullopt;
  std::vector<SlowestRank> ranks;
  for (const auto& [rank, slowest] : by_rank) ranks.push_back(slowest);
  std::ranges::stable_sort(ranks, std::greater{}, &SlowestRank::own_time);
  ranks.front().median_own_time = ranks[(ranks.size() + 1) / 2].own_time;
  return ranks.front();
}

}  // namespace warptrace
