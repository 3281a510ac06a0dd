#pragma once

#include <optional>
#include <vector>

#include "analysis/collectives/rank_outline.h"

namespace warptrace {

// One collective, as far as its ranks are in the trace.
struct Meeting {
  Time last_start = -kForever;
  Time first_end = kForever;
  Index last_rank = kNone;
  std::uint32_t ranks = 0;
  bool needs_all_ranks = false;

  // A rank that was done before the last one came has not waited for it.
  Time waiting_of(const OutlinedCollective& part) const {
    return last_start <= part.end ? std::max<Time>(last_start - part.start, 0) : 0;
  }
};

struct Matching {
  std::vector<Meeting> meetings;
  // By rank and collective. kNone if no other rank's part was found.
  std::vector<std::vector<Index>> meeting_of;
  std::vector<std::optional<Time>> clock_corrections;  // by rank, as JobClocks::correction()
  // By rank. Ranks of different groups never meet, not even through others, as a server's replicas.
  std::vector<Index> group_of;
};

// Finds which of the ranks' collectives are one, and brings the ranks' times onto one clock.
//
// Where NCCL's calls were recorded, they go by communicator and number. Otherwise two series are
// laid side by side so that their ends agree best, and count as one only if their kernels then
// overlap.
Matching match_collectives(std::vector<RankOutline>& ranks);

}  // namespace warptrace
