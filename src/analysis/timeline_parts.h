#pragma once

#include <span>
#include <vector>

#include "base/interval.h"

namespace warptrace {

// The busy shares of a span's equal cells.
struct TimelinePart {
  Interval span;
  std::vector<float> cells;
};

// As many cells for `whole`, which holds all the parts. There must be one.
std::vector<float> join_timelines(std::span<const TimelinePart> parts, Interval whole);

}  // namespace warptrace
