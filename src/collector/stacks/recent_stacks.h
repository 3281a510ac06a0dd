#pragma once

#include <atomic>
#include <cstdint>

#include "base/pages.h"
#include "base/prefetch.h"
#include "trace/records.h"

namespace warptrace {

// The stacks of the latest of a rising series of numbers, such as correlation ids. Any threads may
// use it without a lock.
template <std::uint32_t kCapacity>
class RecentStacks {
 public:
  void set(std::uint32_t number, StackId stack) {
    slot(number).store(std::uint64_t{number} << 32 | stack, std::memory_order_relaxed);
    prefetch_for_writing(static_cast<std::uint64_t*>(slots_.data()) + (number + 16) % kCapacity);
  }

  // 0 if it was never set, or has been overwritten.
  StackId get(std::uint32_t number) const {
    const std::uint64_t entry = slot(number).load(std::memory_order_relaxed);
    return entry >> 32 == number ? static_cast<StackId>(entry) : 0;
  }

  bool was_overwritten(std::uint32_t number) const {
    return slot(number).load(std::memory_order_relaxed) >> 32 > number;
  }

  // Spares the program's threads the page faults.
  void touch_pages() {
    constexpr std::uint32_t kSlotsInAPage = 512;
    for (std::uint32_t number = 0; number < kCapacity; number += kSlotsInAPage)
      slot(number).fetch_add(0, std::memory_order_relaxed);
  }

 private:
  std::atomic_ref<std::uint64_t> slot(std::uint32_t number) const {
    return std::atomic_ref(static_cast<std::uint64_t*>(slots_.data())[number % kCapacity]);
  }

  Pages slots_{kCapacity * sizeof(std::uint64_t)};
};

}  // namespace warptrace
