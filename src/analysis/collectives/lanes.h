// Lays two ranks' collectives side by side.
#pragma once

#include <cstdint>
#include <vector>

#include "analysis/collectives/job_clocks.h"

namespace warptrace {

// A rank's collectives with one set of other ranks. Those with the same number, in any lanes, meet.
struct RankLane {
  struct Entry {
    const OutlinedCollective* collective = nullptr;
    std::int64_t number = 0;
  };

  Index rank = 0;
  CollectiveKind direction = CollectiveKind::kUnspecified;  // as its series'
  std::vector<Entry> entries;                               // by number
};

// What some of the collectives that two lanes have in common say of their clocks.
struct LaneComparison {
  std::vector<JobClocks::Reading> common_ends;
  Time offset = 0;   // their median difference
  Time scatter = 0;  // around that
};

LaneComparison compare_lanes(const RankLane& reference, const RankLane& lane);

struct AlignmentRules {
  bool must_overlap = false;  // each collective needs all its ranks
  bool clocks_agree = false;
  bool have_one_host = false;     // by its name, so their clocks most likely agree
  bool tries_far_shifts = false;  // even if no near one fits, which is slow
};

// For lanes whose numbers only count their entries. Gives `lane` the numbers of the reference, so
// that their ends agree best, or returns false and leaves it as it is.
bool align_lanes(const RankLane& reference, RankLane& lane, AlignmentRules rules);

}  // namespace warptrace
