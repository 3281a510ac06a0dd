// Each GPU's memory as plots. Lists have an entry for each of the trace's devices.
#pragma once

#include <vector>

#include "analysis/trace_view.h"
#include "view/lane.h"

namespace warptrace {

struct MemoryPlots {
  PlotSteps live;
  bool has_pool = false;  // without one, the next two would add nothing, and are empty
  PlotSteps with_cache;
  PlotSteps allocated;
};
std::vector<MemoryPlots> plot_memory(const TraceView& view, Interval window);

// Live memory as a stack of bands. Each plot is the top of one, so it includes those before it.
struct OwnerPlots {
  static constexpr Index kMaxBands = 6;

  std::vector<Index> lines;  // of CallSites::lines(); the steadiest lies lowest
  std::vector<PlotSteps> tops;
};
// For the lines that hold most at any time.
std::vector<OwnerPlots> plot_owners(const TraceView& view, Interval window);

bool knows_owners(const TraceView& view);

}  // namespace warptrace
