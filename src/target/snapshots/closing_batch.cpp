#include "target/snapshots/closing_batch.h"

#include <ranges>

namespace warptrace {

void add_thread_stacks(const ThreadDump& dump, FrameResolver& resolver, BatchBuilder& closing) {
  StackId last_id = StackId{1} << 31;  // far above the sampler's
  Batch& rows = closing.rows();
  for (const DumpedProcess& process : dump) {
    for (const DumpedThread& thread : process.threads) {
      if (thread.name == kCollectorThreadName) continue;
      StackId stack = 0;
      for (const StackFrame& frame : std::views::reverse(thread.stack)) {
        rows.frames.push_back({.id = ++last_id,
                               .caller = stack,
                               .function = closing.string(frame.function),
                               .file = closing.string(frame.file),
                               .module = closing.string(frame.module),
                               .source = closing.string(resolver.source_of_running(frame)),
                               .line = frame.line,
                               .kind = CallFrameKind::kNative});
        stack = last_id;
      }
      rows.thread_stacks.push_back(
          {process.time, closing.thread(thread.id, thread.name), process.pid, stack, thread.state});
    }
  }
}

}  // namespace warptrace
