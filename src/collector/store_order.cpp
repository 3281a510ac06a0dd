#include "collector/store_order.h"

#ifdef __aarch64__
#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>
#endif

namespace warptrace {

bool await_earlier_stores() {
#ifdef __aarch64__
  // It makes each of our running threads execute a barrier, which takes them a microsecond or so.
  const auto membarrier = [](int command) { return syscall(__NR_membarrier, command, 0, 0) == 0; };
  return membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED) ||
         (membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) &&
          membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED));
#else
  return true;
#endif
}

}  // namespace warptrace
