#pragma once

#include <algorithm>
#include <cstdint>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/merge_sort.h"

namespace warptrace {

// What remains of a stretch of allocations and releases once each pair has cancelled out. Outside
// the part of a run that was asked for, that is all that matters: it tells who holds the memory.
// A Change has a time, an address, and bytes that are negative for a release.
template <class Change>
class NetChanges {
 public:
  void add(const Change& change) {
    if (change.bytes > 0) {
      allocations_.insert_or_assign(change.address, change);
    } else if (allocations_.erase(change.address) == 0) {
      releases_.push_back(change);
    }
  }

  bool empty() const { return allocations_.empty() && releases_.empty(); }

  // In order of time.
  std::vector<Change> take() {
    std::vector<Change> changes = std::exchange(releases_, {});
    for (const auto& [address, change] : std::exchange(allocations_, {})) changes.push_back(change);
    sort_nearly_sorted(changes, &Change::time);
    return changes;
  }

 private:
  std::unordered_map<std::uint64_t, Change> allocations_;
  std::vector<Change> releases_;
};

}  // namespace warptrace
