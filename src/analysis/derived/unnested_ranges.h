#pragma once

#include <vector>

#include "trace/trace.h"

namespace warptrace {

// By range, whether it is StartEndRanges' and not OpenRanges'. Besides the start/end ranges, those
// are the pushes that a main thread piles up by never popping them, each under a new name. They
// apply to their whole process just the same, and are as many.
std::vector<bool> find_unnested_ranges(const Trace& trace);

}  // namespace warptrace
