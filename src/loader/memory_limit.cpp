#include "loader/memory_limit.h"

#include <algorithm>

#include "base/machine_memory.h"
#include "base/text.h"
#include "base/units.h"

namespace warptrace {

std::uint64_t default_memory_limit() { return machine_memory() / 8 * 7; }

std::uint64_t MemoryLimit::for_events() const {
  // The program itself, and the chunks on their way in. A limit below that cannot be kept.
  constexpr std::uint64_t kFixedBytes = 32 << 20;
  const std::uint64_t rest = std::max(bytes - std::min(bytes, kFixedBytes), bytes / 2);
  return static_cast<std::uint64_t>(static_cast<double>(rest) / times_events);
}

void MemoryLimit::refuse(const std::string& file) const {
  throw OverMemoryLimit(
      concat("cannot read ", file, ": it needs over ", format_bytes(bytes), " of memory"), advice);
}

}  // namespace warptrace
