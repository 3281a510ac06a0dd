#pragma once

#include "trace/interner.h"
#include "trace/trace.h"

namespace warptrace {

// torch.profiler, emit_nvtx and XLA tell of Python functions and operators in ranges. This turns
// them into what our own collector writes: stacks of calls, stack samples and runs of operators.
// The events must be sorted. The interners are those of the trace's strings and frames.
void add_stacks_from_ranges(TraceDraft& trace, Interner& strings, Interner& frames);

}  // namespace warptrace
