#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/intervals.h"
#include "trace/trace.h"

namespace warptrace {

// For each of the trace's devices, the most device and managed memory that was allocated at one
// moment within `window`; nothing where the trace has no allocations.
std::vector<std::optional<std::uint64_t>> peak_memory(const Trace& trace, Interval window);

}  // namespace warptrace
