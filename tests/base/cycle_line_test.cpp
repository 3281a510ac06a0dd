#include "base/cycle_line.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "base/cycle_counter.h"
#include "base/system.h"

namespace warptrace {
namespace {

// Whatever the system thinks of it, over so short a time it is steady enough.
TEST(CycleCounter, Advances) {
  const std::uint64_t before = read_cycles();
  sleep_for(2 * kMillisecond);
  EXPECT_GT(read_cycles() - before, 20'000U);  // the slowest counts at 19 MHz
}

// The counter's rate was measured 30 ppm wrong, and wanders with the room's temperature.
TEST(CycleLine, StaysWithTheSystemsClockForAWeekAndNeverSteps) {
  std::mt19937 random(1);
  CycleLine line{.rate = static_cast<std::uint64_t>(std::ldexp(1.00003 / 3, 32))};
  ClockPair last;
  std::int64_t cycles = 0;
  Time worst = 0;
  for (Time second = 1; second <= Time{7} * 24 * 3600; ++second) {
    cycles += std::llround(3e9 * (1 + 2e-6 * std::sin(static_cast<double>(second) / 500)));
    const auto count = static_cast<std::uint64_t>(cycles);
    const ClockPair now{cycles, second * kSecond + static_cast<Time>(random() % 200)};
    const Time shown = line.at(count);
    line = line.steered(std::exchange(last, now), now, false);
    ASSERT_EQ(line.at(count), shown);
    if (second > 60) worst = std::max(worst, std::abs(shown - second * kSecond));
  }
  EXPECT_LT(worst, kMicrosecond);
}

TEST(CycleLine, AProcessThatStartsLateJoinsAtOnce) {
  const CycleLine line{.rate = static_cast<std::uint64_t>(std::ldexp(1.00003, 32))};
  const Time day = Time{24} * 3600 * kSecond;
  EXPECT_EQ(line.steered({}, {day, day}, true).at(static_cast<std::uint64_t>(day + kSecond)),
            day + kSecond);
}

}  // namespace
}  // namespace warptrace
