// A Windows process neither runs out of handles nor changes its user, and a mapped file would keep
// its folder from being removed.
#include "base/shared_memory.h"

namespace warptrace {

SharedMemory create_shared_memory(const std::string& /*path*/, std::size_t /*size*/) { return {}; }

SharedMemory open_shared_memory(const std::string& /*path*/, std::size_t /*size*/) { return {}; }

}  // namespace warptrace
