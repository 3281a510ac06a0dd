// Ranges that do not nest, as a server's requests, and all that is derived from them.
#include "analysis/derived/start_end_ranges.h"

#include <gmock/gmock.h>

#include <map>
#include <random>
#include <set>

#include "analysis/totals.h"
#include "base/text.h"
#include "support/sketch.h"

namespace warptrace {
namespace {

// Two processes with three threads each, and up to some hundred ranges open at once.
Trace server_trace(std::uint32_t seed, std::uint32_t names, std::uint32_t ranges) {
  std::mt19937 random(seed);
  const auto below = [&](std::uint32_t end) { return static_cast<std::uint32_t>(random() % end); };
  Sketch first(1);
  Sketch second(2);
  for (Sketch* sketch : {&first, &second}) {
    for (std::uint32_t count = 0; count < ranges; ++count) {
      const Time start = below(1000);
      const bool is_nested = below(20) == 0;
      sketch->range(concat("r", below(names)), start, start + below(600), Sketch::kMain + below(3),
                    is_nested ? RangeKind::kOperator : RangeKind::kProcess);
    }
    for (std::uint32_t id = 1; id <= 100; ++id) {
      const Time start = below(1700);
      sketch->call("cudaLaunchKernel", start, start + 1, id, Sketch::kMain + below(3));
      sketch->kernel("k", start + 2, start + 3 + below(50), below(2), id);
    }
  }
  return trace_of(first, second);
}

// By a search of all ranges, and before a thread's own hide others of their name.
std::vector<Index> open_at(const Trace& trace, const Call& call) {
  std::vector<Index> open;
  for (Index row = 0; row < trace.ranges.size(); ++row) {
    const Range& range = trace.ranges[row];
    const bool reaches = range.kind == RangeKind::kProcess
                             ? trace.process_of(range) == trace.process_of(call)
                             : range.thread == call.thread;
    if (reaches && range.start <= call.start && call.start < range.end) open.push_back(row);
  }
  return open;
}

std::vector<Index> listed_for(const RangeInstances& instances, Index call) {
  std::vector<Index> ranges;
  instances.for_each(instances.of_call(call), [&](Index range) { ranges.push_back(range); });
  return ranges;
}

std::set<StringId> names_of(const Trace& trace, const std::vector<Index>& ranges) {
  std::set<StringId> names;
  for (const Index range : ranges) names.insert(trace.ranges[range].name);
  return names;
}

TEST(StartEndRanges, AreListedInnermostFirstWithTheNestedOnes) {
  for (std::uint32_t seed = 0; seed < 10; ++seed) {
    const Trace trace = server_trace(seed, 20, 60);
    const RangeInstances instances(trace);
    for (Index index = 0; index < trace.calls.size(); ++index) {
      const Call& call = trace.calls[index];
      const std::vector<Index> open = open_at(trace, call);
      std::vector<Index> expected;
      std::ranges::copy_if(open, std::back_inserter(expected), [&](Index row) {
        const auto hides_it = [&](Index other) {
          const Range& own = trace.ranges[other];
          return own.kind == RangeKind::kProcess && own.thread == call.thread &&
                 own.name == trace.ranges[row].name;
        };
        return trace.ranges[row].thread == call.thread || std::ranges::none_of(open, hides_it);
      });
      std::ranges::sort(expected, std::greater{},
                        [&](Index row) { return outer_first_key(trace, row); });
      ASSERT_EQ(listed_for(instances, index), expected) << seed;
    }
  }
}

TEST(StartEndRanges, ACrowdKeepsEveryNameButFewRepeats) {
  for (const std::uint32_t names : {1U, 30U, 2000U}) {
    const Trace trace = server_trace(names, names, 600);
    const RangeInstances instances(trace);
    for (Index index = 0; index < trace.calls.size(); ++index) {
      const std::vector<Index> open = open_at(trace, trace.calls[index]);
      std::vector<Index> listed = listed_for(instances, index);
      std::ranges::sort(listed);
      ASSERT_TRUE(std::ranges::includes(open, listed));
      ASSERT_EQ(names_of(trace, listed), names_of(trace, open));
      std::erase_if(listed,
                    [&](Index row) { return trace.ranges[row].kind != RangeKind::kProcess; });
      ASSERT_LE(listed.size(), names_of(trace, listed).size() + kMaxRepeatedRanges);
    }
  }
}

TEST(StartEndRanges, TotalsCountAKernelOnceForEachName) {
  using Totals = std::map<std::string, std::pair<std::uint64_t, Time>>;
  for (const std::uint32_t names : {1U, 30U, 2000U}) {
    const TraceView view(server_trace(names, names, 600));
    const Trace& trace = view.trace();
    Totals expected;
    for (const Operation& kernel : trace.operations) {
      for (const StringId name : names_of(trace, open_at(trace, trace.calls[kernel.call]))) {
        auto& [kernels, time] = expected[std::string(trace.text(name))];
        ++kernels;
        time += duration(kernel);
      }
    }
    Totals found;
    for (const RangeTotal& row : RangeTotal::of(view)) {
      if (row.kernels > 0) found[row.name] = {row.kernels, row.gpu_time.value_or(-1)};
    }
    EXPECT_EQ(found, expected);
  }
}

TEST(StartEndRanges, HoldTheOperationsThatListThem) {
  const Trace trace = server_trace(1, 30, 300);
  const RangeInstances instances(trace);
  const std::span<const Operation> some(trace.operations.begin() + 50, 20);
  std::vector<bool> expected(trace.ranges.size());
  for (const Operation& kernel : some) {
    for (const Index range : listed_for(instances, kernel.call)) expected[range] = true;
  }
  EXPECT_THAT(expected, testing::AllOf(testing::Contains(true), testing::Contains(false)));
  EXPECT_EQ(instances.ranges_holding(some), expected);
}

TEST(StartEndRanges, TakeOverPushesThatPileUp) {
  constexpr std::uint32_t kPushes = 100;
  constexpr std::uint32_t kWorker = Sketch::kMain + 1;
  Sketch sketch;
  for (std::uint32_t push = 0; push < kPushes; ++push) {
    const Time now = 10 * Time{push};
    sketch.range(concat("batch ", push), now, 10 * Time{kPushes}).rows().ranges.back().is_open =
        true;
    sketch.call("cudaLaunchKernel", now + 1, now + 2, push + 1,
                push % 2 == 0 ? Sketch::kMain : kWorker);
    sketch.kernel("k", now + 3, now + 4, 1, push + 1);
  }
  sketch.range("batch 0", 0, 1, kWorker);  // so the worker goes by its own of that name
  const TraceView view(trace_of(sketch));
  EXPECT_EQ(view.range_instances().start_end().name_spans().size(), kPushes - 1);
  std::map<std::string, std::uint64_t> kernels;
  for (const RangeTotal& row : RangeTotal::of(view)) kernels[row.name] = row.kernels;
  EXPECT_EQ(kernels.at("batch 0"), kPushes / 2);
  for (std::uint32_t push = 1; push < kPushes; ++push)
    EXPECT_EQ(kernels.at(concat("batch ", push)), kPushes - push);
}

TEST(StartEndRanges, ThoseFromBeforeATimeAreLeftOutAndHideNothing) {
  Sketch sketch;
  sketch.range("request", 0, 90, 1, RangeKind::kProcess)
      .range("request", 20, 90, 2, RangeKind::kProcess)
      .range("layer", 30, 40, 2, RangeKind::kProcess);
  const Trace trace = trace_of(sketch);
  const auto open = [&](Time now, Time since) {
    std::vector<Index> ranges;
    StartEndRanges(trace).add_open(trace.ranges[0].thread, now, since, ranges);
    return ranges;
  };
  EXPECT_THAT(open(35, 0), testing::ElementsAre(0, 2));
  EXPECT_THAT(open(35, 20), testing::ElementsAre(1, 2));
  EXPECT_THAT(open(40, 21), testing::IsEmpty());
}

}  // namespace
}  // namespace warptrace
