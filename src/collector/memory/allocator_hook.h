// Has PyTorch's caching allocator tell us what it does. It reports to its own profiler through two
// imported functions, whether or not that runs, and we stand in for those.
#pragma once

#include <cstdint>

namespace warptrace {

struct AllocatorEvent {
  std::uint64_t address = 0;  // 0 if the allocator is out of memory
  std::int64_t bytes = 0;     // negative for a release
  std::uint64_t live = 0;     // on that device, afterwards
  std::uint64_t reserved = 0;
  std::int32_t device = 0;
};

// The listener runs under the allocator's lock. False if that allocator is not loaded, yet.
bool hook_torch_allocator(void (*listener)(const AllocatorEvent& event));

}  // namespace warptrace
