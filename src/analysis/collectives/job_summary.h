// What a report says of a job's ranks. It holds no rows of the trace, so it outlives it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/collectives/collective_totals.h"
#include "analysis/collectives/lateness.h"
#include "analysis/warnings.h"

namespace warptrace {

// The ids of the warnings by which waiting for a rank may have passed for transfer.
constexpr const char* kMissingRanks = "missing-ranks";
constexpr const char* kUnmatchedRanks = "unmatched-ranks";

// In the time that is judged.
struct RankSummary {
  std::optional<std::int32_t> rank;
  std::string host;
  std::int32_t gpu = kUnknown;
  std::uint64_t matched = 0;
  std::uint64_t came_last = 0;
  Time waiting = 0;
  Time caused = 0;
  std::optional<Time> clock_correction;
};

// Empty unless collectives could be matched.
std::vector<RankSummary> summarize_ranks(const Job& job, const Lateness& lateness);

// Gives each row the share of waiting that its matched collectives have.
void add_waiting(const Job& job, bool only_judged, std::vector<CollectiveTotal>& rows);

// About the ranks that are missing or left out.
std::vector<Warning> warnings_about_ranks(const Job& job);

// "ranks 0 to 3, 5 and 7", cut short if they are many. They must be sorted.
std::string describe_ranks(const std::vector<std::int32_t>& ranks, std::string_view noun = "rank");

// Those below `world_size` that are not among the sorted `ranks`, as describe_ranks(); or "".
std::string describe_missing_ranks(const std::vector<std::int32_t>& ranks,
                                   std::uint32_t world_size);

}  // namespace warptrace
