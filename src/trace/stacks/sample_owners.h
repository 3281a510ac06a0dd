#pragma once

#include "trace/trace.h"

namespace warptrace {

// The recorder takes all stack samples, also of processes that never load CUDA. This moves each to
// the nearest process with GPU work, from its own upwards, or failing that to the nearest traced
// one. A spawned worker imports the script again, and so may load CUDA without using it.
void assign_stack_samples(TraceDraft& trace);

}  // namespace warptrace
