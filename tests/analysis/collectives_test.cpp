#include <gmock/gmock.h>

#include "analysis/collectives/job_summary.h"
#include "support/sketch.h"
#include "trace/nccl_ledger.h"
#include "trace/state/source_facts.h"

namespace warptrace {
namespace {

using testing::ElementsAre;

void call_all_reduce(Sketch& sketch, Time time, std::uint64_t bytes) {
  sketch.rows().collective_calls.push_back({.time = time,
                                            .bytes = bytes,
                                            .thread = sketch.thread(Sketch::kMain),
                                            .kind = CollectiveKind::kAllReduce});
}

// Two collectives, as the nodes 1 and 2, which are instantiated as 11 and 12.
void capture_graph(Sketch& sketch) {
  sketch.call("cudaStreamBeginCapture", 10, 11, 1);
  for (const std::uint64_t node : {1U, 2U}) {
    const auto time = static_cast<Time>(20 * node);
    call_all_reduce(sketch, time, 100 * node);
    sketch.rows().graph_nodes.push_back({time + 1, node, 0, sketch.thread(Sketch::kMain)});
    sketch.rows().graph_nodes.push_back(
        {time + 100, node + 10, node, sketch.thread(Sketch::kMain)});
  }
}

void replay_graph(Sketch& sketch, Time start, std::uint32_t correlation) {
  sketch.call("cudaGraphLaunch", start, start + 1, correlation);
  for (const std::uint64_t node : {11U, 12U}) {
    const Time time = start + static_cast<Time>(10 * node);
    sketch.operation({.graph_node = node, .name = sketch.string("ncclDevKernel_Generic")}, time,
                     time + 5, 1, correlation);
  }
}

std::vector<std::uint64_t> bytes_of_collectives(const Trace& trace) {
  const TraceView view(trace);
  std::vector<std::uint64_t> bytes;
  for (const Collective& row : view.collectives().among(view.trace().operations))
    bytes.push_back(row.bytes);
  return bytes;
}

TEST(Collectives, AGraphRepeatsItsCapturedCalls) {
  Sketch sketch;
  capture_graph(sketch);
  replay_graph(sketch, 1000, 2);
  replay_graph(sketch, 2000, 3);
  call_all_reduce(sketch, 3000, 7);
  sketch.call("cuLaunchKernelEx", 3001, 3002, 4).kernel("ncclDevKernel_Generic", 3010, 3020, 1, 4);
  EXPECT_THAT(bytes_of_collectives(trace_of(sketch)), ElementsAre(100, 200, 100, 200, 7));
}

TEST(Collectives, CapturedCallsOutlastTheirChunks) {
  Sketch early;
  capture_graph(early);
  SourceFacts facts;
  facts.add(early.batch(false));
  for (Time time = 1000; time < 6000; ++time) call_all_reduce(early, time, 7);
  facts.add(early.batch(false));
  Sketch late;
  facts.append_events(late);
  EXPECT_LT(late.rows().collective_calls.size(), 2100U);
  replay_graph(late, 9000, 2);
  EXPECT_THAT(bytes_of_collectives(trace_of(late)), ElementsAre(100, 200));
}

TEST(Collectives, OneThreadMayCallForSeveralGpus) {
  NcclLedger ledger;
  ledger.enter(1, "ncclCommInitAll", {.communicator = 5, .size = 2});
  ledger.enter(1, "ncclGroupStart", {});
  Sketch sketch;
  for (const std::uint32_t gpu : {0U, 1U}) {
    CollectiveCall call = ledger.enter(1, "ncclAllReduce", {.communicator = 5, .bytes = 64})
                              .value_or(CollectiveCall());
    EXPECT_EQ(call.sequence, 0U);
    call.time = gpu;
    call.thread = sketch.thread(Sketch::kMain);
    sketch.rows().collective_calls.push_back(call);
    sketch.device = static_cast<std::int32_t>(gpu);
    sketch.call("cuLaunchKernelEx", 10 + gpu, 11 + gpu, gpu + 1)
        .kernel("ncclDevKernel_Generic", 20, 30, 1, gpu + 1);
  }
  EXPECT_THAT(bytes_of_collectives(trace_of(sketch)), ElementsAre(64, 64));
}

TEST(Collectives, OutlinesStayWithinTheirBound) {
  RankOutlines outlines;
  for (int rank = 0; rank < 40; ++rank) {
    RankOutline outline{.series = {{}}};
    for (Time time = 0; time < 20'000; ++time) outline.collectives.push_back({.start = time});
    outlines.add(std::move(outline));
  }
  std::size_t held = 0;
  for (const RankOutline& outline : outlines.list()) {
    held += outline.collectives.size();
    EXPECT_EQ(std::pair(outline.is_trimmed, outline.collectives.back().start),
              std::pair(true, Time{19'999}));
  }
  EXPECT_THAT(held, testing::AllOf(testing::Gt(1U << 17), testing::Le(1U << 18)));
}

TEST(Collectives, OutlinesTakeATenthOfASmallLimit) {
  constexpr std::uint64_t kLimit = 64 << 20;
  RankOutlines outlines(kLimit);
  for (int piece = 0; piece < 10; ++piece)
    outlines.append({.series = {{}}, .collectives = std::vector<OutlinedCollective>(20'000)});
  EXPECT_THAT(outlines.list().at(0).collectives.capacity() * sizeof(OutlinedCollective),
              testing::AllOf(testing::Gt(kLimit / 100), testing::Lt(kLimit / 10)));
}

TEST(Collectives, RanksAreNamedInRuns) {
  EXPECT_EQ(describe_ranks({3}), "rank 3");
  EXPECT_EQ(describe_ranks({0, 1, 2, 3, 5, 7, 8}), "ranks 0 to 3, 5, 7 and 8");
  EXPECT_EQ(describe_missing_ranks({0, 2}, 128), "ranks 1 and 3 to 127");
  EXPECT_EQ(describe_missing_ranks({0, 1}, 2), "");
}

}  // namespace
}  // namespace warptrace
