#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "analysis/intervals.h"
#include "trace/trace.h"

namespace warptrace {

// For each of the trace's devices, the most device and managed memory that was allocated at one
// moment within `window`; nothing where the trace has no allocations.
std::vector<std::optional<std::uint64_t>> peak_memory(const Trace& trace, Interval window);

// Tells each change in that amount, in order of time.
void follow_memory(const Trace& trace,
                   const std::function<void(Index device, Time time, std::uint64_t bytes)>& tell);

}  // namespace warptrace
