#include "target/snapshots/stall_watch.h"

#include <gtest/gtest.h>

#include "support/sketch.h"

namespace warptrace {
namespace {

class Watch : public testing::Test {
 protected:
  static constexpr Time kStep = 100 * kMillisecond;

  Watch() {
    run(10, kStep / 10);
    learn(false);
  }

  void learn(bool awaits_requests) {
    watch.set_usual({{1, {{kStep, kStep, kStep, kStep}, 10, awaits_requests}}});
  }

  std::optional<StallWatch::Stall> run(int kernels, Time each) {
    for (int at = 0; at < kernels; ++at, now += each) sketch.kernel("k", now, now + each);
    return watch.add(sketch.batch(false));
  }

  Sketch sketch;
  StallWatch watch;
  Time now = 0;
};

TEST_F(Watch, TakesSlowKernelsForAStallButNotAnEvaluation) {
  EXPECT_FALSE(run(5000, kStep / 10));
  EXPECT_FALSE(run(10, kStep / 2));
  EXPECT_EQ(run(10, 2 * kStep).value_or(StallWatch::Stall()).length, 20 * kStep);
}

TEST_F(Watch, FollowsASilenceUntilItIsAHang) {
  EXPECT_FALSE(watch.silence(now + 9 * kStep));
  EXPECT_EQ(watch.silence(now + 15 * kStep).value_or(StallWatch::Stall{.is_hang = true}).is_hang,
            false);
  EXPECT_TRUE(watch.silence(now + 25 * kStep).value_or(StallWatch::Stall()).is_hang);
  watch.forget(1);
  EXPECT_FALSE(watch.silence(now + 25 * kStep));
}

TEST_F(Watch, LetsAServerRestButNotItsKernel) {
  learn(true);
  now += 100 * kSecond;
  EXPECT_FALSE(watch.silence(now));
  EXPECT_FALSE(run(10, kStep / 10));
  sketch.rows().running.push_back({.start = now, .end = now});
  watch.add(sketch.batch(false));
  EXPECT_FALSE(watch.silence(now + 5 * kSecond));
  EXPECT_TRUE(watch.silence(now + 11 * kSecond));
}

}  // namespace
}  // namespace warptrace
