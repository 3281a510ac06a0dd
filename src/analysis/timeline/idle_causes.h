#pragma once

#include <array>
#include <vector>

#include "analysis/device_summary.h"
#include "analysis/timeline/dependencies.h"

namespace warptrace {

using IdleTimes = std::array<Time, kIdleCauseNames.size()>;

// For each of the trace's devices, every nanosecond between its operations under one cause: what
// the thread that launched the next operation was doing at that moment.
std::vector<IdleTimes> explain_idle_time(const Trace& trace, const Dependencies& dependencies);

}  // namespace warptrace
