#pragma once

#include "trace/batch_sink.h"
#include "trace/trace.h"

namespace warptrace {

// The reverse of TraceBuilder, for a trace that holds a selection of a longer run. Each process
// becomes a new source, which is marked as an excerpt.
void write_excerpt(const Trace& trace, BatchSink& sink);

}  // namespace warptrace
