#pragma once

#include <vector>

#include "analysis/trace_view.h"

namespace warptrace {

// Where a process's main thread stood, and then its others that were blocked in the user's code.
std::vector<LineShare> places_of_threads(const TraceView& view, Index process, Interval silence);

}  // namespace warptrace
