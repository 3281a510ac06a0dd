#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "trace/records.h"

namespace warptrace {

// PyTorch tells its totals with each allocation, but they mostly follow from the allocations
// before. This picks those that do not, for one device.
class TotalsTracker {
 public:
  // Takes the totals after the change, and returns those before it if they have to be stored. It
  // may delay the change by a nanosecond, so that they fall between it and the one before.
  std::optional<AllocatorTotals> before(TensorAllocation& change, std::uint64_t live,
                                        std::uint64_t reserved) {
    const std::uint64_t earlier = live - static_cast<std::uint64_t>(change.bytes);
    const bool is_news = earlier != live_ || reserved != reserved_;
    if (change.time >= last_given_) {
      last_given_ = change.time;
      last_stored_ = change.time = std::max(change.time, last_stored_ + (is_news ? 1 : 0));
    }
    live_ = live;
    reserved_ = reserved;
    if (!is_news) return std::nullopt;
    return AllocatorTotals{change.time, earlier, reserved, change.stream};
  }

  // The next totals are stored in any case, for a reader that lacks what came before.
  void forget() { live_ = UINT64_MAX; }

 private:
  std::uint64_t live_ = UINT64_MAX;
  std::uint64_t reserved_ = 0;
  Time last_given_ = -kForever;
  Time last_stored_ = -kForever;
};

}  // namespace warptrace
