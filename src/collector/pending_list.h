#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <utility>
#include <vector>

#include "collector/outbox.h"

namespace warptrace {

// What the program's threads have noted since the last flush. What does not fit is only counted.
template <class Entry, std::size_t MaxSize>
class PendingList {
 public:
  void add(const Entry& entry) {
    const std::lock_guard lock(mutex_);
    if (entries_.size() < MaxSize) {
      entries_.push_back(entry);
    } else {
      ++dropped_;
    }
  }

  // Empties the list, and tells `outbox` how many entries were dropped.
  std::vector<Entry> take(Outbox& outbox) {
    std::unique_lock lock(mutex_);
    std::vector<Entry> entries = std::exchange(entries_, {});
    const std::uint64_t dropped = std::exchange(dropped_, 0);
    lock.unlock();
    outbox.count_dropped(dropped);
    return entries;
  }

 private:
  std::mutex mutex_;
  std::vector<Entry> entries_;
  std::uint64_t dropped_ = 0;
};

}  // namespace warptrace
