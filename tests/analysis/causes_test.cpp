// Idle causes and the critical path.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <numeric>

#include "support/simulated_program.h"
#include "support/sketch.h"

namespace warptrace {
namespace {

TEST(IdleCauses, FollowWhatTheLaunchingThreadDid) {
  Program p;
  p.run(p.kernel(), 100 * kUs).sync().call("cudaMalloc", 70 * kUs).now += 300 * kUs;
  p.sketch.rows().overheads.push_back({p.now - 20 * kUs, p.now, p.sketch.thread(Sketch::kMain)});
  p.run(p.kernel(), 100 * kUs).run(p.kernel(), kUs);
  p.sketch.operation(p.kernel(), p.free_at[1] + 9 * kUs, p.free_at[1] + 10 * kUs);
  // In the order of kIdleCauseNames.
  const std::array<Time, 9> expected = {280 * kUs, 6 * kUs, 5 * kUs,  70 * kUs, 0,
                                        0,         kUs,     20 * kUs, 9 * kUs};
  EXPECT_EQ(p.report().devices.at(0).idle, expected);
}

TEST(CriticalPath, FollowsWaitsThroughStreamsAndTheHost) {
  Program p;
  p.run(p.kernel(10, "long"), 900 * kUs, 1).run(p.kernel(10, "beside"), 500 * kUs, 2);
  p.order_by_event(1, 3).run(Program::upload(1 << 20, MemoryKind::kPinned), 200 * kUs, 3);
  p.sync().now += 300 * kUs;
  const Report report = p.run(p.kernel(10, "last"), 100 * kUs, 2).report();
  // In the order of kPathPartNames.
  const std::array<Time, 6> expected = {1000 * kUs, 200 * kUs, 300 * kUs, 11 * kUs, kUs, 0};
  EXPECT_EQ(report.critical_path.value_or(CriticalPath{}).parts, expected);
  for (const KernelTotal& kernel : report.kernels)
    EXPECT_EQ(kernel.critical, kernel.name == "beside" ? 0 : kernel.total);
}

TEST(CriticalPath, LeadsThroughAWaitThatSeemsToEndBeforeItsKernel) {
  Program p;
  p.run(p.kernel(), kMs).call("cudaDeviceSynchronize", 990 * kUs).now += 100 * kUs;
  EXPECT_EQ(p.run(p.kernel(), kMs).report().kernels.at(0).critical,
            2 * kMs - 11 * kUs);  // less the skew
}

TEST(IdleCauses, AddUpWhateverTheCallsLookLike) {
  EXPECT_TRUE(rc::check([] {
    const auto pick = [](int count) { return *rc::gen::resize(100, rc::gen::inRange(0, count)); };
    constexpr std::array kNames = {"cudaLaunchKernel", "cudaMalloc", "cudaStreamSynchronize",
                                   "cudaMemcpy"};
    Sketch sketch;
    for (std::uint32_t id = 1; id < 15; ++id) {
      const Time call = pick(300);
      const Time start = pick(400);
      const auto tid = static_cast<std::uint32_t>(pick(2));
      sketch.call(kNames.at(static_cast<std::size_t>(pick(4))), call, call + pick(60), id, tid);
      sketch.kernel("k", start, start + pick(20), tid, static_cast<std::uint32_t>(pick(15)));
      if (pick(3) == 0)
        sketch.rows().overheads.push_back({call, call + pick(90), sketch.thread(tid)});
    }
    const Report report = make_report(TraceView(trace_of(sketch)));
    const DeviceSummary& device = report.devices.at(0);
    const auto path = report.critical_path.value_or(CriticalPath{}).parts;
    RC_ASSERT(std::reduce(path.begin(), path.end()) == duration(device.span));
    RC_ASSERT(std::ranges::min(path) >= 0);
    RC_ASSERT(std::reduce(device.idle.begin(), device.idle.end()) ==
              duration(device.span) - device.busy);
    RC_ASSERT(std::ranges::min(device.idle) >= 0);
  }));
}

TEST(Dependencies, AStreamOrderedFreeWaitsForNothing) {
  for (const auto& [name, waits] :
       {std::pair("cudaFree", 1U), {"cudaFreeAsync", 0U}, {"cuMemFreeAsync_ptsz", 0U}}) {
    Sketch sketch;
    sketch.call("cudaLaunchKernel", 0, 5, 1).kernel("k", 10, 100, 1, 1).call(name, 95, 105, 2);
    EXPECT_EQ(Dependencies(trace_of(sketch)).host_waits.size(), waits) << name;
  }
}

TEST(Dependencies, AWaitThatNamesNoStreamIsForTheLastWorkOfThoseThatHaveEnded) {
  Sketch sketch;
  std::uint32_t id = 0;
  const auto launch = [&](Time at, Time start, Time end, std::uint32_t stream) {
    sketch.call("cudaLaunchKernel", at * kMs, at * kMs + 1, ++id);
    sketch.kernel("k", start * kMs, end * kMs, stream, id);
  };
  const auto wait = [&](Time at) {
    sketch.call("cudaStreamSynchronize", at * kMs, (at + 1) * kMs, ++id);
  };
  launch(1, 1, 25, 1);
  launch(2, 2, 15, 2);
  launch(3, 3, 4, 3);
  wait(10);               // call 3
  launch(12, 15, 45, 2);  // so its earlier work is never awaited
  launch(13, 16, 17, 3);
  wait(30);  // call 6
  wait(40);
  wait(50);  // call 8
  std::vector<std::pair<Index, Index>> waits;
  const Dependencies dependencies(trace_of(sketch));
  for (const auto [call, on] : dependencies.host_waits) waits.emplace_back(call, on);
  EXPECT_EQ(waits, (std::vector<std::pair<Index, Index>>{{3, 2}, {6, 0}, {6, 4}, {8, 3}}));
}

}  // namespace
}  // namespace warptrace
