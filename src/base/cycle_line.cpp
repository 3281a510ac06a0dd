#include "base/cycle_line.h"

#include <algorithm>
#include <cmath>

namespace warptrace {

CycleLine CycleLine::steered(ClockPair earlier, ClockPair now, bool may_jump) const {
  constexpr double kCatchingUp = 4 * kSecond;
  constexpr double kMostSlew = 500e-6;  // as NTP's, so that no duration is off by more
  constexpr double kMostChange = 0.01;  // beyond it, the machine was suspended or moved
  const auto count = static_cast<std::uint64_t>(now.first);
  const Time shown = at(count);
  const auto old_rate = static_cast<double>(rate);
  double measured =
      std::ldexp(static_cast<double>(now.second - earlier.second) /
                     static_cast<double>(std::max<std::int64_t>(now.first - earlier.first, 1)),
                 32);
  if (now.second - earlier.second < kSecond / 2 || std::abs(measured / old_rate - 1) > kMostChange)
    measured = old_rate;
  const Time behind = now.second - shown;
  if (may_jump || behind > kSecond)
    return {count, now.second, static_cast<std::uint64_t>(measured)};
  const double slew = std::clamp(static_cast<double>(behind) / kCatchingUp, -kMostSlew, kMostSlew);
  return {count, shown, static_cast<std::uint64_t>(measured * (1 + slew))};
}

}  // namespace warptrace
