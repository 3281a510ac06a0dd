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
    watch.set_usual({{1, {{kStep, kStep, kStep, kStep}, 10, awaits_requests, {"k"}}}});
  }

  std::optional<Stall> run(int kernels, Time each, std::string_view name = "k") {
    for (int at = 0; at < kernels; ++at, now += each) sketch.kernel(name, now, now + each);
    return watch.add(sketch.batch(false));
  }

  bool hangs_after(Time silence) const {
    return std::ranges::any_of(watch.silences(now + silence), &Stall::is_hang);
  }

  Sketch sketch;
  StallWatch watch;
  Time now = 0;
};

TEST_F(Watch, TakesSlowKernelsForAStallButNotMoreOfThem) {
  EXPECT_FALSE(run(5000, kStep / 10));
  EXPECT_FALSE(run(10, kStep / 2));
  const Stall stall = run(10, 2 * kStep).value_or(Stall());
  EXPECT_EQ(stall.span, (Interval{now - 20 * kStep, now}));
  EXPECT_EQ(stall.pid, Sketch::kMain);
}

TEST_F(Watch, LearnsAnewWhenOtherKernelsComeOrTheSameComeFarFaster) {
  EXPECT_FALSE(run(30, 2 * kStep, "evaluate"));
  EXPECT_FALSE(watch.knows_all_steps());
  learn(false);
  EXPECT_TRUE(watch.knows_all_steps());
  EXPECT_FALSE(run(2000, kStep / 200));
  EXPECT_FALSE(watch.knows_all_steps());
}

TEST_F(Watch, FollowsASilenceUntilItIsAHang) {
  EXPECT_TRUE(watch.silences(now + 9 * kStep).empty());
  EXPECT_EQ(watch.silences(now + 15 * kStep).size(), 1U);
  EXPECT_FALSE(hangs_after(15 * kStep));
  EXPECT_TRUE(hangs_after(25 * kStep));
  watch.dismiss_silence(1);
  EXPECT_FALSE(hangs_after(25 * kStep));
}

TEST_F(Watch, TakesNoSecondCheckpointForAHangButStillSeesIt) {
  for (int checkpoint = 0; checkpoint < 2; ++checkpoint) {
    now += 30 * kStep;
    EXPECT_TRUE(run(10, kStep / 10));
    EXPECT_FALSE(hangs_after(40 * kStep));
    EXPECT_TRUE(hangs_after(70 * kStep));
  }
}

TEST_F(Watch, LetsAServerRestButNotItsKernel) {
  learn(true);
  now += 100 * kSecond;
  EXPECT_TRUE(watch.silences(now).empty());
  EXPECT_FALSE(run(10, kStep / 10));
  sketch.rows().running.push_back({.start = now, .end = now});
  watch.add(sketch.batch(false));
  EXPECT_FALSE(hangs_after(5 * kSecond));
  EXPECT_TRUE(hangs_after(11 * kSecond));
}

}  // namespace
}  // namespace warptrace
