#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/table.h"
#include "trace/records.h"

namespace warptrace {

// Spreads spans over as few lanes as keep them apart. Added in order of their start, outer ones
// first, nested spans come to lie below their parents.
class Stacker {
 public:
  static constexpr std::size_t kMaxLanes = 256;  // twice the kernels that a GPU runs at once

  void add(Index row, Time start, Time end) {
    std::size_t lane = first_open_;
    while (lane < ends_.size() && ends_[lane] > start) ++lane;
    if (lane == kMaxLanes) {
      ++left_out;
      return;
    }
    if (lane == ends_.size()) {
      ends_.emplace_back();
      lanes.emplace_back();
    }
    ends_[lane] = end;
    lanes[lane].push_back(row);
  }

  // What is added from now on lies below all that there is, and may start at any time.
  void start_below() { first_open_ = ends_.size(); }

  std::vector<Table<Index>> lanes;
  std::uint64_t left_out = 0;

 private:
  std::vector<Time> ends_;
  std::size_t first_open_ = 0;
};

}  // namespace warptrace
