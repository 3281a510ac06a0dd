#pragma once

#include <vector>

#include "analysis/trace_view.h"

namespace warptrace {

// How a collective lies in its rank's own work, as in an OutlinedCollective.
struct CollectiveTiming {
  Time ready = 0;
  Time blocked = 0;
  Time computed = 0;
};

// For each of the collectives of one rank's view. A collective with no kernel beside it has blocked
// the rank only if the rank had work for the GPU, or its host was waiting.
std::vector<CollectiveTiming> time_collectives(const TraceView& rank);

}  // namespace warptrace
