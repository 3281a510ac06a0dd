#include "analysis/ranks.h"

#include <algorithm>
#include <map>

namespace warptrace {

RankGroups group_by_rank(const Trace& trace) {
  RankGroups groups;
  std::map<std::int32_t, Index> group_by_number;
  for (const Process& process : trace.processes) {
    groups.group_of_process.push_back(
        group_by_number.try_emplace(process.identity.rank, group_by_number.size()).first->second);
  }
  if (group_by_number.size() - group_by_number.count(kUnknown) < 2) {
    std::ranges::fill(groups.group_of_process, 0);
  } else {
    groups.count = group_by_number.size();
  }
  return groups;
}

std::optional<SlowestRank> find_slowest_rank(const std::vector<DeviceSummary>& devices,
                                             std::optional<std::int32_t> waited_for) {
  std::map<std::int32_t, SlowestRank> by_rank;
  for (const DeviceSummary& device : devices) {
    if (!device.rank) continue;
    const Time own = device.recorded_time() - device.unhidden_communication();
    SlowestRank& slowest = by_rank[*device.rank];
    if (own >= slowest.own_time) slowest = {*device.rank, device.host, own};
  }
  if (by_rank.size() < 2) return std::nullopt;
  std::vector<SlowestRank> ranks;
  for (const auto& [rank, slowest] : by_rank) ranks.push_back(slowest);
  std::ranges::stable_sort(ranks, std::greater{}, [waited_for](const SlowestRank& one) {
    return std::pair(one.rank == waited_for, one.own_time);
  });
  ranks.front().median_own_time = ranks[(ranks.size() + 1) / 2].own_time;
  return ranks.front();
}

}  // namespace warptrace
