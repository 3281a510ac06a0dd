#include "analysis/report.h"

#include <gtest/gtest.h>

#include "analysis/names.h"
#include "base/error.h"
#include "base/text.h"
#include "base/unicode.h"
#include "report/text_report.h"
#include "support/sketch.h"

namespace warptrace {
namespace {

template <class... Sketches>
Report report_of(const Selection& selection, Sketches&... sketches) {
  return make_report(TraceView(trace_of(sketches...), selection));
}

std::map<std::string, Time> gpu_time_by_range(Sketch& sketch) {
  std::map<std::string, Time> times;
  for (const RangeTotal& range : report_of({}, sketch).ranges)
    times[range.name] = range.gpu_time.value_or(-1);
  return times;
}

std::string warning_ids(const Report& report) {
  std::vector<std::string> ids(report.warnings.size());
  std::ranges::transform(report.warnings, ids.begin(), &Warning::id);
  return join(ids, " ");
}

using Times = std::map<std::string, Time>;

TEST(Names, KeepWhatTellsKernelsApart) {
  EXPECT_EQ(shorten(demangle("_Z4spiny")), "spin");
  EXPECT_EQ(demangle("_Z1fIJifEEvDpT_"), "void f<int, float>(int, float)");
  EXPECT_EQ(shorten("std::enable_if<(8)<(9), void>::type ns::k<A<1>, (B)2>(int)"), "k<A<1>, (B)2>");
  EXPECT_EQ(shorten("decltype (f({parm#1})) k<int>(int)"), "k<int>");
  EXPECT_EQ(
      shorten("void at::native::(anonymous namespace)::fill<4, at::Op<c10::Half> >(int, char**)"),
      "fill<4, Op<Half>>");
  EXPECT_EQ(
      shorten("std::enable_if<!(false), void>::type internal::gemvx::kernel<int>(Params<int>)"),
      "kernel<int>");
  EXPECT_EQ(shorten("void k<ns::f(ns::It&)::{lambda(float)#1}>(int)"),
            "k<f(It&)::{lambda(float)#1}>");
  for (const char* plain :
       {"ampere_sgemm_128x64_nn", "Memcpy HtoD (Pinned)", "_Znot_mangled", "()"}) {
    EXPECT_EQ(shorten(demangle(plain)), plain);
  }
}

TEST(Names, TooLongForTheDemanglerStillBeginInPlain) {
  std::string tiles;
  for (int tile = 0; tile < 80; ++tile) tiles += concat("N2ns4TileILi", tile, "EEE");
  const auto label = [&](std::string_view last) {
    return shorten(demangle(concat("_ZN2ns6KernelINS_4GemmIJ", tiles, last, "EEEEEvT_")));
  };
  EXPECT_TRUE(label("f").starts_with("Kernel<Gemm<Tile<0>, Tile<1>, ")) << label("f");
  EXPECT_NE(label("f"), label("d"));
  EXPECT_EQ(shorten(demangle("_Z4spin" + tiles)), "spin");
  const std::string broken = "_Z" + std::string(2000, 'E');
  EXPECT_EQ(demangle(broken), broken);
}

TEST(Totals, PercentilesAreByNearestRank) {
  Sketch sketch;
  for (Time i = 0; i < 200; ++i) sketch.kernel("k", 1000 * i, 1000 * i + (i * 7 % 200) + 1);
  const KernelTotal kernel = report_of({}, sketch).kernels.at(0);
  EXPECT_EQ(std::tuple(kernel.shortest, kernel.median, kernel.p99, kernel.longest, kernel.total),
            std::tuple(1, 100, 198, 200, 20100));
}

TEST(Ranges, GoByTheLaunchAndNotByWhenWorkRan) {
  Sketch sketch;
  sketch.range("outer", 0, 50)
      .range("inner", 10, 20)
      .range("inner", 11, 19)
      .range("later", 60, 300);
  sketch.call("cudaLaunchKernel", 12, 13, 1).kernel("a", 100, 107, 1, 1);
  sketch.call("cudaLaunchKernel", 20, 21, 2).kernel("b", 110, 140, 1, 2);
  EXPECT_EQ(gpu_time_by_range(sketch), (Times{{"outer", 37}, {"inner", 7}, {"later", 0}}));
}

TEST(Ranges, OfTheMainThreadCoverHelpersButNotPeers) {
  Sketch sketch;
  sketch.range("step", 0, 50)
      .range("job", 0, 50, 102, RangeKind::kProcess)
      .range("own", 0, 50, 103);
  sketch.call("cudaLaunchKernel", 5, 6, 1, 101).kernel("backward", 100, 101, 1, 1);
  sketch.range("step", 70, 80, 102)
      .call("cudaLaunchKernel", 7, 8, 2, 102)
      .kernel("peer", 110, 120, 1, 2);
  EXPECT_EQ(gpu_time_by_range(sketch), (Times{{"step", 1}, {"job", 11}, {"own", 0}}));
}

TEST(Ranges, HaveUnknownGpuTimeWithoutCalls) {
  Sketch sketch;
  sketch.range("step", 0, 50).kernel("k", 10, 20, 1, 1);
  EXPECT_EQ(gpu_time_by_range(sketch), (Times{{"step", -1}}));
}

TEST(Ranges, SelectTheWorkLaunchedInThem) {
  const auto select = [](const char* name) {
    Sketch sketch;
    sketch.range("step", 0, 10).call("cudaLaunchKernel", 1, 2, 1).kernel("in", 50, 60, 1, 1);
    sketch.call("cudaLaunchKernel", 11, 12, 2).kernel("out", 60, 70, 1, 2);
    return report_of({.range = name}, sketch);
  };
  const Report report = select("step");
  ASSERT_EQ(report.kernels.size(), 1U);
  EXPECT_EQ(report.kernels[0].name, "in");
  EXPECT_EQ(report.calls.at(0).count, 1U);
  EXPECT_THROW(select("in"), Error);
}

TEST(Memory, PeakFollowsTheWindowAndTheEndOfProcesses) {
  const auto peak = [](const Selection& selection) {
    const auto allocate = [](Sketch& sketch, Time time, std::uint64_t address, std::int64_t bytes,
                             MemoryKind kind = MemoryKind::kDevice) {
      sketch.rows().allocations.push_back({.time = time,
                                           .address = address,
                                           .bytes = bytes,
                                           .stream = sketch.stream({.device = 0}),
                                           .kind = kind});
    };
    Sketch first(1);
    Sketch second(2);
    allocate(first.kernel("k", 0, 50), 1, 0xA, 100);
    allocate(first, 2, 0xB, 30);
    allocate(first, 3, 0xC, 5000, MemoryKind::kPinned);
    allocate(first, 10, 0xB, -30);
    allocate(first, 11, 0xD, -999);
    allocate(second.kernel("k", 60, 90), 60, 0xA, 70);
    return report_of(selection, first, second).devices.at(0).peak_memory;
  };
  EXPECT_EQ(peak({}), 130U);
  EXPECT_EQ(peak({.from = 20, .to = 40}), 100U);
  EXPECT_EQ(peak({.from = 55}), 70U);
}

TEST(Warnings, NameOperationsWithUnusableTimes) {
  Sketch sketch;
  sketch.kernel("good", 5, 6).kernel("reversed", 9, 2).kernel("absurd", 0, INT64_MAX);
  const Report report = report_of({}, sketch);
  EXPECT_EQ(report.devices.at(0).span, (Interval{5, 6}));
  ASSERT_EQ(warning_ids(report), "untimed");
  EXPECT_TRUE(contains(report.warnings[0].message, "2 operations, namely absurd, reversed"));
}

TEST(Warnings, CapturedLaunchesNeedNoKernels) {
  Sketch captured;
  captured.call("cudaStreamBeginCapture", 0, 1, 1)
      .call("cudaLaunchKernel", 2, 3, 2)
      .call("cudaStreamEndCapture", 4, 5, 3);
  EXPECT_EQ(warning_ids(report_of({}, captured)), "");
  Sketch lost;
  EXPECT_EQ(warning_ids(report_of({}, lost.call("cudaLaunchKernel", 2, 3, 2))),
            "no-kernel-records");
}

TEST(Warnings, ReportSkewAndKeepTheKernel) {
  Sketch sketch;
  sketch.call("cudaLaunchKernel", kSecond, kSecond + 1, 1).kernel("early", 0, 5, 1, 1);
  const Report report = report_of({}, sketch);
  EXPECT_EQ(warning_ids(report), "clock-skew");
  EXPECT_EQ(report.devices.at(0).kernels, 1U);
}

TEST(FirstScreen, FitsFortyLinesOfAHundredColumnsWhateverTheTrace) {
  Sketch sketch;
  for (std::uint32_t i = 1; i < 400; ++i) {
    const std::string name = concat("\x1b[31m核", std::string(300, 'x'), i);
    sketch.device = static_cast<std::int32_t>(i % 16);
    sketch.kernel(name, i, i + 50, i, i).range(name, i, i + 1).call(name, i, i + 1, i);
    sketch.operation({.bytes = i, .kind = WorkKind::kCopy, .direction = CopyDirection(i % 6)}, i,
                     i + 9);
  }
  const std::string screen = first_screen(report_of({}, sketch), {});
  EXPECT_LE(std::ranges::count(screen, '\n'), 38);
  EXPECT_FALSE(contains(screen, "\x1b"));
  for (const std::string_view line : split(screen, '\n'))
    EXPECT_LE(display_width(line), 100U) << line;
  EXPECT_TRUE(contains(screen, "Kernels (top"));
}

TEST(Warnings, AProcessThatCouldNotSaveGivesTheTimeOfItsLastData) {
  Sketch sketch;
  sketch.kernel("k", 0, 3 * kSecond).add_notice("spool-failed", "the cause");
  Batch batch = sketch.batch(false);
  TraceBuilder builder;
  builder.add(batch);
  EXPECT_EQ(find_warnings(std::move(builder).finish()).at(1).message,
            "All later work of process 100 (last saved event at 3.00 s) is missing.");
}

}  // namespace
}  // namespace warptrace
