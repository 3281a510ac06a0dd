#pragma once

#include <cstdint>
#include <limits>

namespace warptrace {

// What two clocks showed at one moment.
struct ClockPair {
  std::int64_t first = 0;
  std::int64_t second = 0;
};

// The tightest of several tries, since the thread may lose the CPU between any two readings.
template <class First, class Second>
ClockPair read_together(First first, Second second) {
  ClockPair best;
  auto best_spread = std::numeric_limits<std::uint64_t>::max();
  for (int attempt = 0; attempt < 16; ++attempt) {
    const auto before = static_cast<std::uint64_t>(first());
    const auto between = static_cast<std::int64_t>(second());
    const std::uint64_t spread = static_cast<std::uint64_t>(first()) - before;
    if (spread >= best_spread) continue;
    best_spread = spread;
    best = {.first = static_cast<std::int64_t>(before + spread / 2), .second = between};
  }
  return best;
}

}  // namespace warptrace
