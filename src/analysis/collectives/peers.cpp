#include "analysis/collectives/peers.h"

#include "analysis/collectives/matching.h"
#include "analysis/ranks.h"
#include "trace/partition.h"

namespace warptrace {
namespace {

struct OutlinedRank {
  RankOutline outline;
  std::vector<Index> operations;  // of the whole job's view, beside the outline's collectives
};

std::vector<OutlinedRank> outline_with_operations(const TraceView& job) {
  const Trace& trace = job.trace();
  const RankGroups ranks = group_by_rank(trace);
  // An outline has its kernels' times, and no rows.
  std::map<std::tuple<Index, Index, Time, Time>, Index> rows;
  for (const Collective& collective : job.collectives().among(trace.operations)) {
    const Operation& kernel = *collective.kernel;
    rows[{ranks.group_of_process[trace.process_of(kernel)], trace.device_of(kernel), kernel.start,
          kernel.end}] = static_cast<Index>(&kernel - trace.operations.data());
  }
  std::vector<OutlinedRank> outlined;
  const Partition by_rank(trace, ranks.group_of_process, ranks.count);
  for (Index group = 0; group < by_rank.size(); ++group) {
    for (RankOutline& outline : outline_rank(TraceView(by_rank.part(group), job), kAllTime, {})) {
      if (outline.collectives.empty()) continue;
      OutlinedRank& own = outlined.emplace_back(OutlinedRank{std::move(outline)});
      for (const OutlinedCollective& part : own.outline.collectives) {
        const auto row = rows.find({group, own.outline.origin.device, part.start, part.end});
        own.operations.push_back(row == rows.end() ? kNone : row->second);
      }
    }
  }
  std::ranges::stable_sort(outlined, {},
                           [](const OutlinedRank& rank) { return rank.outline.order(); });
  return outlined;
}

}  // namespace

CollectivePeers::CollectivePeers(const TraceView& job) {
  std::vector<OutlinedRank> ranks = outline_with_operations(job);
  std::vector<RankOutline> outlines;
  outlines.reserve(ranks.size());
  for (OutlinedRank& rank : ranks) outlines.push_back(std::move(rank.outline));
  const Matching matching = match_collectives(outlines);
  meetings_.resize(matching.meetings.size());
  for (Index rank = 0; rank < matching.meeting_of.size(); ++rank) {
    for (Index row = 0; row < matching.meeting_of[rank].size(); ++row) {
      const Index index = matching.meeting_of[rank][row];
      const Index operation = ranks[rank].operations[row];
      if (index == kNone || operation == kNone) continue;
      const Meeting& meeting = matching.meetings[index];
      meetings_[index].push_back({operation, meeting.waiting_of(outlines[rank].collectives[row]),
                                  meeting.last_rank == rank});
      meetings_of_.emplace(operation, index);
    }
  }
}

std::vector<CollectivePeers::Part> CollectivePeers::of(Index operation) const {
  std::vector<Part> parts;
  for (auto [entry, end] = meetings_of_.equal_range(operation); entry != end; ++entry)
    parts.insert(parts.end(), meetings_[entry->second].begin(), meetings_[entry->second].end());
  return parts;
}

}  // namespace warptrace
