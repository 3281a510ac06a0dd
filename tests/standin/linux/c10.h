// The two functions through which PyTorch's allocators report, as libc10 declares them.
#pragma once

#include <cstddef>
#include <cstdint>

// NOLINTBEGIN(readability-identifier-naming): PyTorch chose these names
namespace c10 {

struct Device {
  std::int8_t type;
  std::int8_t index;
};

[[gnu::visibility("default")]] void reportMemoryUsageToProfiler(void* address, std::int64_t bytes,
                                                                std::size_t live,
                                                                std::size_t reserved,
                                                                Device device);
[[gnu::visibility("default")]] void reportOutOfMemoryToProfiler(std::int64_t bytes,
                                                                std::size_t live,
                                                                std::size_t reserved,
                                                                Device device);

}  // namespace c10
// NOLINTEND(readability-identifier-naming)
