#include "base/machine_memory.h"

#include <malloc.h>
#include <unistd.h>

#include <algorithm>

#include "base/file.h"
#include "base/text.h"

namespace warptrace {

std::uint64_t machine_memory() {
  auto bytes = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  for (const char* limit :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (access(limit, R_OK) != 0) continue;
    bytes = std::min(bytes, parse_number<std::uint64_t>(trim(read_file(limit))).value_or(bytes));
  }
  return bytes;
}

void release_free_memory() { malloc_trim(0); }

}  // namespace warptrace
