#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <vector>

#include "trace/records.h"

namespace warptrace {

// A segment tree over a list of numbers. It finds the nearest one that exceeds a limit in
// logarithmic time, however many smaller ones lie in between.
class MaxTree {
 public:
  explicit MaxTree(std::size_t size = 0) : leaves_(std::bit_ceil(size)), nodes_(2 * leaves_) {}

  // All are 0 at first.
  void set(Index position, Index value) {
    std::size_t node = leaves_ + position;
    nodes_[node] = value;
    for (node /= 2; node > 0; node /= 2)
      nodes_[node] = std::max(nodes_[2 * node], nodes_[2 * node + 1]);
  }

  // The last position before `end` whose number is above `limit`, or kNone.
  Index last_above(Index end, Index limit) const {
    if (end == 0) return kNone;
    std::size_t node = leaves_ + end - 1;
    for (; nodes_[node] <= limit; --node) {
      node >>= std::countr_zero(node);
      if (node == 1) return kNone;
    }
    while (node < leaves_) node = 2 * node + (nodes_[2 * node + 1] > limit ? 1 : 0);
    return static_cast<Index>(node - leaves_);
  }

 private:
  std::size_t leaves_;
  std::vector<Index> nodes_;  // the root is 1, and the children of n are 2n and 2n + 1
};

}  // namespace warptrace
