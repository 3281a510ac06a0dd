#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "formats/input.h"

namespace warptrace {

// Tells `progress` how many of about `total` rows are done.
class RowCounter {
 public:
  RowCounter(const Progress& progress, std::size_t total)
      : progress_(progress), total_(static_cast<double>(std::max<std::size_t>(total, 1))) {}

  void count() {
    if (++done_ % 4096 == 0 && progress_)
      progress_(std::min(static_cast<double>(done_) / total_, 1.0));
  }

 private:
  const Progress& progress_;
  double total_;
  std::uint64_t done_ = 0;
};

}  // namespace warptrace
