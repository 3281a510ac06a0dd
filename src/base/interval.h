#pragma once

#include <algorithm>

#include "base/nanoseconds.h"

namespace warptrace {

struct Interval {
  Time start = 0;
  Time end = 0;

  bool operator==(const Interval&) const = default;
  bool holds(Time time) const { return start <= time && time < end; }
};

constexpr Interval kAllTime{-kForever, kForever};
constexpr Interval kNoTime{kForever, -kForever};  // where a hull begins

constexpr Interval hull(Interval one, Interval other) {
  return {std::min(one.start, other.start), std::max(one.end, other.end)};
}

// It ends before its start if they do not meet.
constexpr Interval overlap(Interval one, Interval other) {
  return {std::max(one.start, other.start), std::min(one.end, other.end)};
}

}  // namespace warptrace
