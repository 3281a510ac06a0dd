#pragma once

#include "analysis/trace_view.h"

namespace warptrace {

// A selection as a trace of its own, for write_excerpt(). Beside the selected events it keeps what
// they need: their launches, their ranges and the allocations before them. Warnings that only the
// whole trace would give become notices.
Trace make_excerpt(const TraceView& view);

}  // namespace warptrace
