#pragma once

#include <cstdint>
#include <limits>

namespace warptrace {

// Nanoseconds: a point on a trace's clock, or the distance between two.
using Time = std::int64_t;

constexpr Time kMicrosecond = 1000;
constexpr Time kMillisecond = 1000 * kMicrosecond;
constexpr Time kSecond = 1000 * kMillisecond;

// Every usable time lies within +-kForever (about 127 years), so differences cannot overflow.
constexpr Time kForever = 4'000'000'000'000'000'000;

// For totals over values that a file supplies, which may be anything.
template <class T>
constexpr void accumulate(T& total, T amount) {
  if (__builtin_add_overflow(total, amount, &total)) total = std::numeric_limits<T>::max();
}

// `time` times part / whole, for a part that is no greater than its whole; 0 if that is 0.
constexpr Time share_of(Time time, Time part, Time whole) {
  __extension__ using Wide = __int128;
  return whole <= 0 ? 0 : static_cast<Time>(Wide{time} * part / whole);
}

}  // namespace warptrace
