#include <gtest/gtest.h>

#include "support/sketch.h"
#include "trace/call_kind.h"
#include "trace/properties.h"
#include "trace/spool.h"

namespace warptrace {
namespace {

void describe_gpu(Sketch& sketch, std::int32_t ordinal, std::string_view uuid) {
  sketch.device = ordinal;
  sketch.rows().devices.push_back({.ordinal = ordinal, .uuid = sketch.string(uuid)});
}

TEST(TraceBuilder, KnowsDevicesByUuidAndNotByNumber) {
  Sketch first(1);
  Sketch same_gpu(2);
  Sketch same_number(3);
  describe_gpu(first, 0, "GPU-a");
  describe_gpu(same_gpu, 1, "GPU-a");
  describe_gpu(same_number, 0, "GPU-b");
  const Trace trace =
      trace_of(first.kernel("k", 0, 1), same_gpu.kernel("k", 1, 2), same_number.kernel("k", 2, 3));
  EXPECT_EQ(trace.device_of(trace.operations[0]), trace.device_of(trace.operations[1]));
  EXPECT_NE(trace.device_of(trace.operations[0]), trace.device_of(trace.operations[2]));
}

TEST(TraceBuilder, MendsALostStartButNotAClockThatIsOff) {
  const auto starts = [](Time skew, Time last_start) {
    Sketch run;
    run.add_property(property::kCuptiPath, "libcupti.so");
    for (std::uint32_t id = 1; id <= 3; ++id) {
      const Time launch = id * kSecond;
      run.call("cudaLaunchKernel", launch, launch + 5, id);
      run.kernel("k", id == 3 ? last_start : launch + 10 - skew, launch + 20 - skew, 1, id);
    }
    const Trace trace = trace_of(run);
    std::vector<Time> times = {static_cast<Time>(trace.notices.size())};
    for (const Operation& kernel : trace.operations) times.push_back(kernel.start % kSecond);
    return times;
  };
  EXPECT_EQ(starts(0, 7), (std::vector<Time>{1, 10, 10, 5}));
  const Time early = kSecond - 2 * kMillisecond + 10;
  EXPECT_EQ(starts(2 * kMillisecond, 2 * kSecond + early),
            (std::vector<Time>{0, early, early, early}));
}

TEST(TraceBuilder, JoinsCorrelationIdsWithinTheirProcess) {
  Sketch first(1);
  Sketch second(2);
  first.call("first", 0, 1, 7).kernel("k", 20, 21, 1, 7).kernel("orphan", 30, 31, 1, 8);
  second.call("second", 2, 3, 7).kernel("k", 10, 11, 1, 7);
  const Trace trace = trace_of(first, second);
  EXPECT_EQ(trace.text(trace.calls[trace.operations[0].call].name), "second");
  EXPECT_EQ(trace.text(trace.calls[trace.operations[1].call].name), "first");
  EXPECT_EQ(trace.operations[2].call, kNone);
}

TEST(TraceBuilder, PicksTheOuterCallAndFollowsIdsThatWrapAround) {
  Sketch sketch;
  sketch.call("cudaLaunchKernel", 0, 10, 5)
      .call("cuLibraryLoadData", 1, 2, 5)
      .kernel("k", 20, 21, 1, 5);
  sketch.call("cudaLaunchKernel", 100, 101, 5).kernel("k", 110, 111, 1, 5);
  const Trace trace = trace_of(sketch);
  EXPECT_EQ(trace.calls[trace.operations[0].call].start, 0);
  EXPECT_EQ(trace.calls[trace.operations[1].call].start, 100);
}

TEST(CallKind, FollowsTheName) {
  using enum CallKind;
  const std::pair<const char*, CallKind> cases[] = {
      {"cudaLaunchKernelExC_ptsz_v11060", kKernelLaunch},
      {"hipExtModuleLaunchKernel", kKernelLaunch},
      {"cuLaunchHostFunc", kHostFunction},
      {"cudaGraphLaunch_v10000", kGraphLaunch},
      {"cuMemcpyHtoDAsync_v2_ptsz", kCopy},
      {"cudaGraphAddMemcpyNode", kOther},
      {"cuCtxSynchronize_v2", kWait},
      {"cudaStreamWaitEvent", kStreamWait},
      {"cuMemHostAlloc", kAllocate},
      {"cudaFreeAsync", kFree},
      {"cudaGetDevice", kOther},
      {"Launch", kOther}};
  for (const auto& [name, kind] : cases) EXPECT_EQ(classify_call(name), kind) << name;
}

TEST(CaptureSettings, CarryAnyText) {
  const CaptureSettings settings = CaptureSettings::parse(
      CaptureSettings{.delay = 5, .range = "a=b\n c", .graphs = GraphDetail::kWhole}.serialize());
  EXPECT_EQ(std::tuple(settings.delay, settings.duration, settings.range, settings.graphs),
            std::tuple(5, kForever, "a=b\n c", GraphDetail::kWhole));
}

}  // namespace
}  // namespace warptrace
