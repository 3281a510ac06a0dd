// A stand-in for PyTorch's caching allocator. A block is reused only for a request of its own size.
#include <map>
#include <mutex>

#include "standin/linux/c10.h"
#include "standin/tool.h"

// NOLINTBEGIN(readability-identifier-naming): NVIDIA chose these names
extern "C" int cuMemAlloc_v2(void** address, std::size_t bytes);
extern "C" int cuMemFree_v2(void* address);
// NOLINTEND(readability-identifier-naming)

namespace {

constexpr c10::Device kGpu{.type = 1, .index = 0};

struct Allocator {
  std::mutex mutex;
  std::multimap<std::size_t, void*> cache;
  std::size_t live = 0;
  std::size_t reserved = 0;

  void* take(std::size_t bytes) {
    if (const auto cached = cache.extract(bytes)) return cached.mapped();
    void* address = nullptr;
    if (cuMemAlloc_v2(&address, bytes) != 0) {
      empty_cache();
      if (cuMemAlloc_v2(&address, bytes) != 0) return nullptr;
    }
    reserved += bytes;
    return address;
  }

  void empty_cache() {
    for (const auto& [bytes, address] : cache) {
      cuMemFree_v2(address);
      reserved -= bytes;
    }
    cache.clear();
  }
};

Allocator& allocator() {
  static Allocator& instance = *new Allocator;
  return instance;
}

}  // namespace

WARPTRACE_EXPORT void* standin_allocate(std::int64_t bytes) {
  Allocator& own = allocator();
  const std::lock_guard lock(own.mutex);
  void* address = own.take(static_cast<std::size_t>(bytes));
  if (address == nullptr) {
    c10::reportOutOfMemoryToProfiler(bytes, own.live, own.reserved, kGpu);
    return nullptr;
  }
  own.live += static_cast<std::size_t>(bytes);
  c10::reportMemoryUsageToProfiler(address, bytes, own.live, own.reserved, kGpu);
  return address;
}

WARPTRACE_EXPORT void standin_free(void* address, std::int64_t bytes) {
  Allocator& own = allocator();
  const std::lock_guard lock(own.mutex);
  own.cache.emplace(bytes, address);
  own.live -= static_cast<std::size_t>(bytes);
  c10::reportMemoryUsageToProfiler(address, -bytes, own.live, own.reserved, kGpu);
}

WARPTRACE_EXPORT void standin_empty_cache() {
  const std::lock_guard lock(allocator().mutex);
  allocator().empty_cache();
}
