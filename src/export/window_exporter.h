#pragma once

#include "trace/batch_sink.h"
#include "trace/indexed/indexed_recording.h"

namespace warptrace {

// Passes on a window of a recording as a recording of its own, without holding it in memory.
// Readers of the result cut its events off at the window's ends.
void copy_window(IndexedRecording& recording, Interval window, BatchSink& sink);

}  // namespace warptrace
