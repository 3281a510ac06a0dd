#include "analysis/diff.h"

#include <gtest/gtest.h>

#include "base/text.h"
#include "support/simulated_program.h"

namespace warptrace {
namespace {

// One process runs `steps` ranges, each with a kernel on every GPU.
Report loop_of(int steps, std::string_view name, RangeKind kind = RangeKind::kNested,
               int gpus = 1) {
  Program p;
  for (int step = 0; step < steps; ++step) {
    const Time start = p.now;
    for (p.sketch.device = 0; p.sketch.device < gpus; ++p.sketch.device)
      p.run(p.kernel(5000), 10 * kMs, static_cast<std::uint32_t>(p.sketch.device) + 1);
    p.sync().sketch.range(replace_all(std::string(name), "{n}", concat(step)), start, p.now,
                          Sketch::kMain, kind);
  }
  return p.report();
}

std::pair<int, int> iterations_of(const Report& before, const Report& after) {
  const Iterations loop = compare(before, after).iterations.value_or(Iterations{});
  return {static_cast<int>(loop.before), static_cast<int>(loop.after)};
}

TEST(Diff, CountsIterationsByProcessAndNotByGpu) {
  EXPECT_EQ(iterations_of(loop_of(5, "step", RangeKind::kNested, 2),
                          loop_of(7, "step", RangeKind::kNested, 2)),
            std::pair(5, 7));
}

TEST(Diff, ComparesOneIterationWithSeveral) {
  EXPECT_EQ(iterations_of(loop_of(1, "step"), loop_of(4, "step")), std::pair(1, 4));
}

TEST(Diff, NumberedStepsAreIterationsAndNumberedLayersAreNot) {
  EXPECT_EQ(iterations_of(loop_of(3, "Step {n}"), loop_of(6, "Step {n}")), std::pair(3, 6));
  EXPECT_EQ(iterations_of(loop_of(3, "layer{n}"), loop_of(6, "layer{n}")), std::pair(0, 0));
}

TEST(Diff, MoreCallsOfAnOperatorAreMoreWork) {
  const auto counts = [](std::string_view name) {
    return iterations_of(loop_of(3, name, RangeKind::kOperator),
                         loop_of(6, name, RangeKind::kOperator));
  };
  EXPECT_EQ(counts("aten::mm"), std::pair(0, 0));
  EXPECT_EQ(counts("ProfilerStep#1"), std::pair(3, 6));
}

TEST(Diff, ATraceWithoutCallsFixesNothing) {
  Program p;
  p.run(p.kernel(5000), kMs).now += 10 * kMs;
  const Report before = p.run(p.kernel(5000), kMs).report();
  ASSERT_FALSE(before.findings.empty());
  Program bare;
  const Time span = duration(before.devices[0].span);
  bare.sketch.kernel("k", 0, kMs).kernel("k", span - kMs, span);
  const Diff diff = compare(before, bare.report());
  EXPECT_TRUE(diff.findings_fixed.empty());
  EXPECT_TRUE(diff.changes.empty());
}

}  // namespace
}  // namespace warptrace
