#include "base/machine_memory.h"

#include "base/windows/win32.h"

namespace warptrace {

std::uint64_t machine_memory() {
  MEMORYSTATUSEX status{.dwLength = sizeof status};
  GlobalMemoryStatusEx(&status);
  return status.ullTotalPhys;
}

void release_free_memory() { HeapCompact(GetProcessHeap(), 0); }

}  // namespace warptrace
