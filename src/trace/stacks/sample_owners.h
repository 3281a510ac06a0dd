#pragma once

#include "trace/trace.h"

namespace warptrace {

// The recorder takes all stack samples, also of processes that never load CUDA. This moves each to
// the traced process that it was taken of or, for a worker, to its nearest traced ancestor.
void assign_stack_samples(TraceDraft& trace);

}  // namespace warptrace
