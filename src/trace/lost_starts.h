#pragma once

#include "trace/trace.h"

namespace warptrace {

// About once in four million kernels, CUPTI loses the start and gives the time of its last clock
// reading instead, up to 8 s earlier, also under other tools. Such a kernel starts before its
// launch and encloses earlier work of its own stream. It is moved behind that work, and a notice
// counts it. Needs the operations sorted and linked to their calls.
void repair_lost_starts(TraceDraft& trace);

}  // namespace warptrace
