#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "symbols/native/symbolizer.h"
#include "symbols/stack_frame.h"
#include "trace/records.h"

namespace warptrace {

struct DumpedThread {
  std::uint32_t id = 0;
  std::string name;
  ThreadState state = ThreadState::kUnspecified;
  Stack stack;  // the innermost frame first, as from Symbolizer::frames_at()
};

// The native stack of each thread of one of our descendants, in the order of their ids. Where a
// stack cannot be read it is empty or lacks its outer frames, and a process that has gone has no
// threads. It takes at most about a second, plus the time to read modules that are new to the
// symbolizer. Windows gives no threads.
//
// Running threads are stopped for a moment with ptrace, and Linux reports such a stop to any of our
// threads that waits for children. So call it from the thread that does, or have that one ignore
// statuses that are WIFSTOPPED. It never collects a status itself.
std::vector<DumpedThread> dump_threads(std::uint32_t pid, Symbolizer& symbolizer);

}  // namespace warptrace
