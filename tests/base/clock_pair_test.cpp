#include "base/clock_pair.h"

#include <gtest/gtest.h>

namespace warptrace {
namespace {

TEST(ClockPair, IsExactWhereverTheThreadLosesTheCpu) {
  for (int interrupted = 0; interrupted < 50; ++interrupted) {
    std::int64_t now = 0;
    int readings = 0;
    const auto tick = [&] { return now += readings++ == interrupted ? 2'500'000 : 20; };
    const ClockPair pair = read_together(tick, [&] { return tick() + 777; });
    EXPECT_EQ(pair.second - pair.first, 777) << "at reading " << interrupted;
  }
}

}  // namespace
}  // namespace warptrace
