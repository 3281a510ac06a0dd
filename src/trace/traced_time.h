#pragma once

#include <span>

#include "trace/trace.h"

namespace warptrace {

// Sets Trace::traced from the sources' properties, and adds a pause for the time between two
// snapshots of a job. The events have yet to be moved by their process's entry in `shifts`.
void find_traced_time(TraceDraft& trace, std::span<const Time> shifts);

}  // namespace warptrace
