// What it takes to tell which ranges lie inside which.
#pragma once

#include <vector>

#include "trace/trace.h"

namespace warptrace {

// The indices of the ranges by their start, and of those that start together the outer first.
std::vector<Index> ranges_outer_first(const Trace& trace);

// For each process its main thread, or kNone.
std::vector<Index> main_threads(const Trace& trace);

}  // namespace warptrace
