#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "analysis/memory/memory_levels.h"

namespace warptrace {

// Where all of a GPU's memory was at one moment.
struct MemoryShares : MemoryAmounts {
  std::optional<std::uint64_t> capacity;
  // These two come from the samples. Contexts are also loaded code and whatever else CUDA keeps.
  std::optional<std::uint64_t> contexts;
  std::optional<std::uint64_t> other_processes;
  std::string largest_other_process;  // "pid 1446 (python3)", if it is known

  std::optional<std::uint64_t> other() const {
    return contexts ? std::optional(libraries + *contexts + other_processes.value_or(0))
                    : std::nullopt;
  }
  std::optional<std::uint64_t> free() const;
};

MemoryLevel level_at(const Trace& trace, const MemoryBlocks& blocks, Index device, Time time);

MemoryShares shares_at(const Trace& trace, const MemoryBlocks& blocks, Index device,
                       const MemoryLevel& level);

}  // namespace warptrace
