#include "target/stacks/thread_dump.h"

namespace warptrace {

// dbghelp walks a thread that is suspended, and it would stay so if we were killed meanwhile.
std::vector<DumpedThread> dump_threads(std::uint32_t /*pid*/, Symbolizer& /*symbolizer*/) {
  return {};
}

}  // namespace warptrace
