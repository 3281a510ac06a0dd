// How much of each GPU's memory the traced processes hold after each change. There are as many
// levels as allocations, so they are streamed and not stored.
#pragma once

#include <cstdint>
#include <functional>

#include "analysis/intervals.h"
#include "analysis/memory/memory_blocks.h"

namespace warptrace {

struct MemoryAmounts {
  std::uint64_t allocated = 0;  // all that CUDA has handed out, for whatever use
  std::uint64_t live = 0;       // as MemoryBlocks::is_live()
  std::uint64_t cached = 0;     // in a pool, but not in use
  std::uint64_t libraries = 0;  // taken from CUDA beside PyTorch's allocator

  std::uint64_t held() const { return live + cached + libraries; }
};

struct MemoryLevel : MemoryAmounts {
  Time time = 0;
  std::size_t tensor_rows = 0;  // as MemoryMoment's
  Index stream = 0;             // names the device
  bool is_at_exit = false;

  MemoryMoment moment() const { return {time, tensor_rows}; }
};

// In order of time. What was held before the window comes first, as a change at its start.
void for_each_memory_level(const Trace& trace, const MemoryBlocks& blocks, Interval window,
                           const std::function<void(const MemoryLevel&)>& visit);

}  // namespace warptrace
