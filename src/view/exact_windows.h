// An HTML file that cannot hold everything keeps the stretches exact that its page leads to.
#pragma once

#include <span>
#include <vector>

#include "analysis/report.h"
#include "view/scene.h"

namespace warptrace {

std::size_t slices_within(const Scene& scene, std::span<const Index> lanes, Interval window);

// The typical step, a failure and what led to it, the slowest step and the findings' worst cases,
// as far as those lanes have at most `most` slices in them.
IntervalSet choose_exact_windows(const Scene& scene, const Report& report,
                                 std::span<const Index> lanes, std::size_t most);

// Single slices in the windows, and merged on the grid between them.
std::vector<Block> blocks_around(const Lane& lane, Grid grid, const IntervalSet& exact);

}  // namespace warptrace
