#include "loader/memory_limit.h"

#include <algorithm>

#include "base/machine_memory.h"
#include "base/system.h"
#include "base/text.h"
#include "base/units.h"

namespace warptrace {

std::uint64_t default_memory_limit() { return machine_memory() / 8 * 7; }

std::uint64_t MemoryLimit::for_page() const {
  return std::clamp<std::uint64_t>(bytes / 4, 24 << 20, 1 << 30);
}

std::uint64_t MemoryLimit::for_events() const {
  // The program itself, the chunks on their way in, and a page. A limit below that cannot be kept.
  const std::uint64_t fixed = (40 << 20) + (times_events < kForTimeline ? 0 : for_page());
  const std::uint64_t rest = std::max(bytes - std::min(bytes, fixed), bytes / 2);
  return static_cast<std::uint64_t>(static_cast<double>(rest) / times_events);
}

void MemoryLimit::refuse(const std::string& file) const {
  throw OverMemoryLimit(
      concat("cannot read ", file, ": it needs over ", format_bytes(bytes), " of memory"), advice);
}

MemoryLimit users_memory_limit(double times_events) {
  MemoryLimit limit{
      .times_events = times_events,
      .advice =
          "A single .wtr file of any size is read in pieces, and warptrace export makes one of any "
          "traces. Or set WARPTRACE_MEMORY_MIB to a higher limit."};
  const std::string text = environment("WARPTRACE_MEMORY_MIB");
  if (text.empty()) return limit;
  const auto mebibytes = parse_number<std::uint32_t>(trim(text));
  if (!mebibytes)
    throw Error(concat("WARPTRACE_MEMORY_MIB is '", text, "', which is no number of MiB"),
                "Write it as a whole number, such as 2048.");
  limit.bytes = std::uint64_t{*mebibytes} << 20;
  return limit;
}

}  // namespace warptrace
