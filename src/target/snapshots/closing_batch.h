#pragma once

#include "target/snapshots/recorded_job.h"
#include "target/stacks/frame_resolver.h"

namespace warptrace {

// Adds the stacks to a snapshot's closing batch, with frames that no other chunk of the recorder
// has.
void add_thread_stacks(const ThreadDump& dump, FrameResolver& resolver, BatchBuilder& closing);

}  // namespace warptrace
