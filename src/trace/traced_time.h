#pragma once

#include <span>

#include "trace/trace.h"

namespace warptrace {

// For a source that opens with a keyframe of this time.
void start_no_earlier(Process& process, Time time);

// Sets Trace::traced from the sources' properties, and adds a pause for the time between two
// snapshots of a job. The events have yet to be moved by their process's entry in `shifts`.
void find_traced_time(TraceDraft& trace, std::span<const Time> shifts);

}  // namespace warptrace
