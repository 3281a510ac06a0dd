// Selections and the derived tables.
#include "analysis/trace_view.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <set>

#include "analysis/report.h"
#include "base/text.h"
#include "support/sketch.h"

namespace warptrace {
namespace {

// A kernel in each of these ranges, 100 ns apart.
Trace one_kernel_in_each(std::initializer_list<const char*> ranges) {
  Sketch sketch;
  std::uint32_t now = 0;
  for (const char* name : ranges) {
    now += 100;
    sketch.range(name, now, now + 10).call("cudaLaunchKernel", now + 1, now + 2, now);
    sketch.kernel("k", now + 20, now + 60, 1, now);
  }
  return trace_of(sketch);
}

std::vector<Time> starts_of_work(const TraceView& view) {
  std::vector<Time> starts;
  for (const Operation& operation : view.trace().operations) starts.push_back(operation.start);
  return starts;
}

std::set<Index> ranges_of_call(const RangeInstances& instances, Index call) {
  std::set<Index> ranges;
  instances.for_each(instances.of_call(call), [&](Index range) { ranges.insert(range); });
  return ranges;
}

TEST(TraceView, LeavesTheTraceAsItWas) {
  const Trace trace = one_kernel_in_each({"a", "b", "a"});
  EXPECT_THAT(starts_of_work(TraceView(trace, {.from = 230})), testing::ElementsAre(230, 320));
  EXPECT_THAT(starts_of_work(TraceView(trace, {.range = "a"})), testing::ElementsAre(120, 320));
  EXPECT_THAT(starts_of_work(TraceView(trace)), testing::ElementsAre(120, 220, 320));
  EXPECT_FALSE(TraceView(trace).omits_work());
}

TEST(TraceView, TakesAPatternUnlessARangeHasThatVeryName) {
  const Trace trace = one_kernel_in_each({"Xla:1", "Xla:2", "operator*", "operator+"});
  EXPECT_THAT(starts_of_work(TraceView(trace, {.range = "Xla*"})), testing::ElementsAre(120, 220));
  EXPECT_THAT(starts_of_work(TraceView(trace, {.range = "operator*"})), testing::ElementsAre(320));
  EXPECT_THROW(TraceView(trace, {.range = "Xla"}), UnknownRange);
  EXPECT_THROW(TraceView(trace, {.range = "*z"}), UnknownRange);
}

TEST(TraceView, KnowsWhenItsGapsAreNotIdleTime) {
  const Trace trace = one_kernel_in_each({"a", "b", "b", "a"});
  EXPECT_FALSE(TraceView(trace, {.range = "b"}).omits_work());
  const TraceView broken(trace, {.range = "a"});
  EXPECT_FALSE(broken.idle_causes().covers(0));
  EXPECT_EQ(make_report(broken).verdict.id, "unexplained");
}

TEST(RangeInstances, AreThoseThatASearchOfAllRangesFinds) {
  EXPECT_TRUE(rc::check([] {
    const auto draw = [](int count) { return *rc::gen::resize(100, rc::gen::inRange(0, count)); };
    Sketch sketch;
    for (std::uint32_t id = 1; id < 30; ++id) {
      const Time start = draw(200);
      sketch.range(concat("r", id), start, start + draw(90),
                   Sketch::kMain + static_cast<std::uint32_t>(draw(3)),
                   static_cast<RangeKind>(draw(5)));
    }
    for (std::uint32_t id = 1; id < 140; ++id) {
      const Time start = draw(250);
      sketch.call("cudaLaunchKernel", start, start + 1, id,
                  Sketch::kMain + static_cast<std::uint32_t>(draw(3)));
    }
    const Trace trace = trace_of(sketch);
    const RangeInstances instances(trace);
    for (Index index = 0; index < trace.calls.size(); ++index) {
      const Call& call = trace.calls[index];
      std::set<Index> expected;
      for (Index row = 0; row < trace.ranges.size(); ++row) {
        const Range& range = trace.ranges[row];
        const bool is_of_main = trace.threads[range.thread].id == Sketch::kMain;
        if (names_work(range.kind) && range.start <= call.start && call.start < range.end &&
            (range.thread == call.thread || range.kind == RangeKind::kProcess ||
             (is_of_main && range.kind == RangeKind::kNested)))
          expected.insert(row);
      }
      RC_ASSERT(ranges_of_call(instances, index) == expected);
    }
  }));
}

TEST(RangeInstances, AThreadGoesByItsOwnRangeOfAName) {
  Sketch sketch;
  sketch.range("request", 0, 10, 1, RangeKind::kProcess)
      .range("request", 1, 10, 2, RangeKind::kProcess);
  for (const std::uint32_t thread : {1U, 2U, 3U})
    sketch.call("cudaLaunchKernel", 2 + thread, 9, thread, thread);
  const Trace trace = trace_of(sketch);
  const RangeInstances instances(trace);
  EXPECT_THAT(ranges_of_call(instances, 0), testing::ElementsAre(0));
  EXPECT_THAT(ranges_of_call(instances, 1), testing::ElementsAre(1));
  EXPECT_THAT(ranges_of_call(instances, 2), testing::ElementsAre(0, 1));
}

TEST(RangeInstances, ADeepStackStaysShortAndKeepsItsInnermostRange) {
  constexpr std::uint32_t kDepth = 1000;
  Sketch sketch;
  for (std::uint32_t level = 0; level < kDepth; ++level) {
    const Time end = 10 * Time{2 * kDepth - level};
    sketch.range("again", 10 * Time{level}, end)
        .call("cudaLaunchKernel", end - 2, end - 1, level + 1);
    sketch.call("cudaMalloc", 10 * Time{level} + 1, 10 * Time{level} + 2, kDepth + level + 1);
  }
  const Trace trace = trace_of(sketch);
  const RangeInstances instances(trace);
  for (Index call = 0; call < 2 * kDepth; ++call) {
    const std::set<Index> ranges = ranges_of_call(instances, call);
    ASSERT_LE(ranges.size(), 64U);
    ASSERT_EQ(*ranges.rbegin(), std::min(call, 2 * kDepth - 1 - call));
  }
}

TEST(MemoryLevels, FallWhenAProcessExitsAndCarryIntoAWindow) {
  Sketch early(1);
  Sketch late(2);
  for (const auto& [sketch, time] : {std::pair(&early, Time{10}), {&late, 20}}) {
    sketch->rows().allocations.push_back({.time = time,
                                          .address = 64,
                                          .bytes = 10 * time,
                                          .stream = sketch->stream({.device = 0, .id = kNone}),
                                          .kind = MemoryKind::kDevice});
    sketch->kernel("k", time, 5 * time);
  }
  const TraceView view(trace_of(early, late));
  std::vector<std::pair<Time, std::uint64_t>> levels;
  for_each_memory_level(
      view.trace(), view.memory_blocks(), {15, kForever},
      [&](const MemoryLevel& level) { levels.emplace_back(level.time, level.allocated); });
  EXPECT_EQ(levels, (decltype(levels){{15, 100}, {20, 300}, {50, 200}}));
}

}  // namespace
}  // namespace warptrace
