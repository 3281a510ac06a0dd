// Each rule on a program in which it must fire, and on one close by in which it must not.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <numeric>

#include "analysis/diff.h"
#include "analysis/report.h"
#include "base/text.h"
#include "report/text_report.h"
#include "report/wording.h"
#include "support/sketch.h"

namespace warptrace {
namespace {

constexpr Time kUs = kMicrosecond;
constexpr Time kMs = kMillisecond;

// Writes the trace that a simple machine would give for a program: each call takes 5 us, and work
// starts as soon as its stream and the events that it waits for allow.
class Program {
 public:
  Program() {
    sketch.rows().devices.push_back({.multiprocessors = 100,
                                     .threads_per_multiprocessor = 2048,
                                     .blocks_per_multiprocessor = 32,
                                     .registers_per_multiprocessor = 65536,
                                     .shared_bytes_per_multiprocessor = 100 << 10});
  }

  Work kernel(std::uint32_t blocks = 50, std::string_view name = "k") {
    return {.name = sketch.string(name),
            .grid_x = blocks,
            .grid_y = 1,
            .grid_z = 1,
            .block_x = 256,
            .block_y = 1,
            .block_z = 1,
            .registers = 32};
  }

  static Work upload(std::uint64_t bytes, MemoryKind from) {
    return {.bytes = bytes,
            .kind = WorkKind::kCopy,
            .direction = CopyDirection::kHostToDevice,
            .from = from};
  }

  Program& call(std::string_view name, Time length = 5 * kUs) {
    sketch.call(name, now, now + length, ++id_);
    now += length;
    return *this;
  }

  Program& run(const Work& work, Time length, std::uint32_t stream = 1) {
    call(work.kind == WorkKind::kKernel ? "cudaLaunchKernel" : "cudaMemcpyAsync");
    const Time start = std::max(now, free_at[stream]) + kUs;
    free_at[stream] = start + length;
    sketch.operation(work, start, start + length, stream, id_);
    return *this;
  }

  Program& sync() {
    Time end = now;
    for (const auto& [stream, time] : free_at) end = std::max(end, time);
    return call("cudaDeviceSynchronize", end - now + 5 * kUs);
  }

  Program& order_by_event(std::uint32_t first, std::uint32_t second) {
    const auto row = [this](std::uint32_t id) { return sketch.stream({.device = 0, .id = id}); };
    call("cudaEventRecord").sketch.rows().event_records.push_back({id_, row(first), 1});
    call("cudaStreamWaitEvent")
        .sketch.rows()
        .waits.push_back({now, now, id_, row(second), 1, WaitKind::kStreamForEvent});
    free_at[second] = std::max(free_at[second], free_at[first]);
    return *this;
  }

  Report report() {
    Trace trace = trace_of(sketch);
    return make_report(trace, {});
  }

  Sketch sketch;
  Time now = 0;
  std::map<std::uint32_t, Time> free_at;

 private:
  std::uint32_t id_ = 0;
};

// Builds the program with and without its fault, and expects the finding for the first alone, with
// the real difference as its saving.
void expect_priced(std::string_view id,
                   const std::function<void(Program&, bool is_faulty)>& write) {
  Program faulty;
  Program mended;
  write(faulty, true);
  write(mended, false);
  const Report before = faulty.sync().report();
  const Report after = mended.sync().report();
  EXPECT_EQ(std::ranges::count(after.findings, id, &Finding::id), 0);
  ASSERT_FALSE(before.findings.empty());
  const Finding& first = before.findings.front();
  EXPECT_EQ(first.id, id);
  if (!first.saving) return;
  const auto gained =
      static_cast<double>(duration(before.devices[0].span) - duration(after.devices[0].span));
  EXPECT_NEAR(static_cast<double>(*first.saving), gained, 0.1 * gained + 10 * kUs);
}

TEST(Findings, SameStream) {
  expect_priced("same-stream", [](Program& p, bool is_faulty) {
    for (std::uint32_t i = 1; i <= 3; ++i) p.run(p.kernel(30), 10 * kMs, is_faulty ? 1 : i);
  });
}

TEST(Findings, AChainOfDifferentKernelsIsNotToldToUseStreams) {
  Program p;
  for (const char* name : {"a", "b", "c", "d", "e", "f"}) p.run(p.kernel(30, name), 10 * kMs);
  EXPECT_TRUE(p.sync().report().findings.empty());
}

TEST(Findings, HostSync) {
  expect_priced("host-sync", [](Program& p, bool is_faulty) {
    for (std::uint32_t i = 1; i <= 3; ++i) {
      p.run(p.kernel(30), 10 * kMs, i);
      if (is_faulty) p.sync();
    }
  });
}

TEST(Findings, WaitsBetweenKernelsThatFillTheGpuCostNothing) {
  Program p;
  for (std::uint32_t i = 1; i <= 3; ++i) p.run(p.kernel(5000), 10 * kMs, i).sync();
  EXPECT_TRUE(p.report().findings.empty());
}

TEST(Findings, EventWait) {
  expect_priced("event-wait", [](Program& p, bool is_faulty) {
    p.run(p.kernel(), 10 * kMs, 1);
    if (is_faulty) p.order_by_event(1, 2);
    p.run(p.kernel(), 10 * kMs, 2);
  });
}

TEST(Findings, DefaultStream) {
  expect_priced("default-stream", [](Program& p, bool is_faulty) {
    p.sketch.stream({.device = 0, .id = 7, .kind = StreamKind::kLegacyDefault});
    p.sketch.stream({.device = 0,
                     .id = 1,
                     .kind = is_faulty ? StreamKind::kBlocking : StreamKind::kNonBlocking});
    p.run(p.kernel(), 10 * kMs, 1);
    if (is_faulty) p.free_at[7] = p.free_at[1];
    p.run(p.kernel(), 10 * kMs, 7);
  });
}

TEST(Findings, GpuFull) {
  expect_priced("gpu-full", [](Program& p, bool on_two_streams) {
    p.run(p.kernel(5000), 10 * kMs, 1);
    p.free_at[2] = p.free_at[1];
    p.run(p.kernel(5000), 10 * kMs, on_two_streams ? 2 : 1);
  });
}

TEST(Findings, SharedMemoryCanFillTheGpu) {
  const auto is_full = [](std::uint32_t shared_bytes) {
    Program p;
    Work gemm = p.kernel(100, "gemm");
    gemm.dynamic_shared_bytes = shared_bytes;
    p.run(gemm, 10 * kMs, 1);
    p.free_at[2] = p.free_at[1];
    const Report report = p.run(gemm, 10 * kMs, 2).sync().report();
    return std::ranges::count(report.findings, "gpu-full", &Finding::id) == 1;
  };
  EXPECT_TRUE(is_full(96 << 10));
  EXPECT_FALSE(is_full(8 << 10));
}

TEST(Findings, PageableCopy) {
  expect_priced("pageable-copy", [](Program& p, bool is_faulty) {
    const Work copy =
        Program::upload(25'000'000, is_faulty ? MemoryKind::kPageable : MemoryKind::kPinned);
    for (int i = 0; i < 4; ++i)
      p.run(p.kernel(5000), 100 * kUs).run(copy, is_faulty ? 4 * kMs : kMs);
  });
}

TEST(Findings, NoCopyOverlap) {
  expect_priced("no-copy-overlap", [](Program& p, bool is_faulty) {
    for (int i = 0; i < 8; ++i) {
      p.run(Program::upload(1 << 24, MemoryKind::kPinned), kMs, is_faulty ? 1 : 2);
      if (!is_faulty) p.order_by_event(2, 1);
      p.run(p.kernel(5000), 2 * kMs);
    }
  });
}

TEST(Findings, SmallCopies) {
  expect_priced("small-copies", [](Program& p, bool is_faulty) {
    const Work read_back{
        .bytes = 8, .kind = WorkKind::kCopy, .direction = CopyDirection::kDeviceToHost};
    for (int i = 0; i < 40; ++i) {
      p.run(p.kernel(5000), 30 * kUs);
      if (is_faulty) p.run(read_back, 3 * kUs).sync().now += 10 * kUs;
    }
  });
}

TEST(Findings, LaunchBound) {
  Program bound;
  Program busy;
  for (int i = 0; i < 500; ++i) {
    bound.run(bound.kernel(5000), kUs);
    busy.run(busy.kernel(5000), 100 * kUs);
  }
  const Finding finding = bound.sync().report().findings.at(0);
  EXPECT_EQ(finding.id, "launch-bound");
  EXPECT_NEAR(static_cast<double>(finding.saving.value_or(0)), 500 * 3850, 20 * kUs);
  EXPECT_TRUE(busy.sync().report().findings.empty());
}

TEST(Findings, WaitingForEachKernelIsNotLaunchBound) {
  Program program;
  for (int i = 0; i < 100; ++i)
    program.run(program.kernel(5000), 300 * kUs).sync().now += 200 * kUs;
  const std::vector<Finding> findings = program.report().findings;
  ASSERT_EQ(findings.size(), 1U);
  EXPECT_EQ(findings[0].id, "host-sync");
}

TEST(Findings, AReadBackTakesThePauseBeforeItAlong) {
  Program program;
  const Work read_back{.bytes = 8,
                       .kind = WorkKind::kCopy,
                       .direction = CopyDirection::kDeviceToHost,
                       .to = MemoryKind::kPageable};
  for (std::uint32_t i = 0; i < 100; ++i) {
    program.run(program.kernel(5000), 20 * kUs);
    const Time start = program.free_at[1] + 7 * kUs;
    program.sketch.operation(read_back, start, start + kUs, 1, 1000 + i);
    program.sketch.call("cudaMemcpy", program.now, start + 4 * kUs, 1000 + i);
    program.now = start + 4 * kUs;
  }
  const Finding finding = program.report().findings.at(0);
  EXPECT_EQ(finding.id, "small-copies");
  EXPECT_NEAR(static_cast<double>(finding.saving.value_or(0)), 100 * (16 * kUs), 20 * kUs);
}

TEST(Findings, HostGaps) {
  expect_priced("host-gaps", [](Program& p, bool is_faulty) {
    p.now += kSecond;  // set-up is no finding
    for (int i = 0; i < 5; ++i) p.run(p.kernel(5000), 2 * kMs).now += is_faulty ? 9 * kMs : kMs;
  });
}

TEST(Findings, HostGapsPointAtTheStretchThatLeftTheGpuIdle) {
  Program p;
  p.run(p.kernel(5000), 50 * kMs).now += 49 * kMs;
  p.run(p.kernel(5000), kMs).now += 20 * kMs;
  const Finding finding = p.run(p.kernel(5000), kMs).sync().report().findings.at(0);
  EXPECT_EQ(finding.id, "host-gaps");
  EXPECT_EQ(duration(finding.look_at), 20 * kMs);
}

TEST(Findings, SmallCopiesSayWhenTheyPriceTracedGraphLaunches) {
  const auto fix = [](std::string_view launch) {
    Program p;
    const Work read_back{
        .bytes = 8, .kind = WorkKind::kCopy, .direction = CopyDirection::kDeviceToHost};
    for (std::uint32_t i = 0; i < 20; ++i) {
      p.sketch.call(launch, p.now, p.now + 150 * kUs, 1000 + i);
      p.now += 150 * kUs;
      p.sketch.operation(p.kernel(5000), p.now, p.free_at[1] = p.now + 200 * kUs, 1, 1000 + i);
      p.run(read_back, 3 * kUs).sync();
    }
    return p.report().findings.at(0).fix;
  };
  EXPECT_TRUE(fix("cudaGraphLaunch").ends_with("--graphs whole."));
  EXPECT_TRUE(fix("cudaLaunchKernel").ends_with("without them."));
}

TEST(Findings, NsightComputeIsNotPointedAtACollective) {
  const auto remark = [](std::string_view name) {
    Program p;
    return conclusions(p.run(p.kernel(5000, name), kMs).report()).back();
  };
  EXPECT_TRUE(remark("k").starts_with("Most of the time"));
  EXPECT_TRUE(remark("ncclDevKernel_AllReduce").starts_with("Critical path"));
}

TEST(Findings, AllocInLoop) {
  expect_priced("alloc-in-loop", [](Program& p, bool is_faulty) {
    for (int i = 0; i < 5; ++i) {
      p.run(p.kernel(5000), kMs);
      if (is_faulty) p.call("cudaFree", 2 * kMs).call("cudaMalloc", kMs);
    }
  });
}

TEST(Findings, LazyLoading) {
  expect_priced("lazy-loading", [](Program& p, bool is_faulty) {
    if (is_faulty) p.run(p.kernel(5000), kMs);
    p.call("cuLibraryLoadData", 20 * kMs);
    if (!is_faulty) p.run(p.kernel(5000), kMs);
    p.run(p.kernel(5000), kMs);
  });
}

TEST(Findings, SlowFirstUsesAreLoadingAndNoLoopOfAllocations) {
  Program p;
  p.run(p.kernel(5000), kMs).now += kMs;
  for (int i = 0; i < 3; ++i) p.call("cudaFree", 500 * kMs).run(p.kernel(5000), kMs).now += kMs;
  const Report report = p.sync().report();
  ASSERT_EQ(report.findings.size(), 1);
  EXPECT_EQ(report.findings[0].id, "lazy-loading");
}

TEST(Findings, UploadsBehindAnotherStreamsDownload) {
  Program p;
  p.sketch.rows().devices[0].copy_engines = 1;
  const Work upload = Program::upload(1 << 24, MemoryKind::kPinned);
  Work download = upload;
  download.direction = CopyDirection::kDeviceToHost;
  for (std::uint32_t stream = 1; stream <= 4; ++stream) {
    p.free_at[stream] = p.free_at[stream - 1];
    p.run(upload, 2 * kMs, stream).run(p.kernel(5000), kMs, stream).run(download, 2 * kMs, stream);
  }
  const Finding finding = p.sync().report().findings.at(0);
  EXPECT_EQ(finding.id, "no-copy-overlap");
  EXPECT_NEAR(static_cast<double>(finding.saving.value_or(0)), 4 * kMs, 100 * kUs);
}

TEST(Findings, NameTheInnermostRangeButNoPythonFrame) {
  Program p;
  p.run(p.kernel(5000), kMs);
  p.sketch.range("step", 0, 20 * kMs).range("load", kMs, 9 * kMs);
  p.sketch.range("io.py(3): read", 2 * kMs, 8 * kMs, Sketch::kMain, RangeKind::kFrame);
  p.now += 10 * kMs;
  EXPECT_TRUE(p.run(p.kernel(5000), kMs).report().findings.at(0).message.ends_with("in 'load'."));
}

TEST(Findings, PageMigration) {
  expect_priced("page-migration", [](Program& p, bool is_faulty) {
    const Work pages{.bytes = 1'000'000,
                     .kind = WorkKind::kMigration,
                     .direction = CopyDirection::kHostToDevice};
    p.run(p.kernel(5000), is_faulty ? 10 * kMs : kMs);
    for (Time at = kMs; is_faulty && at < 10 * kMs; at += kMs)
      p.sketch.operation(pages, at, at + 50 * kUs, 9);
  });
}

TEST(Findings, SmallGrid) {
  expect_priced("small-grid",
                [](Program& p, bool is_faulty) { p.run(p.kernel(is_faulty ? 4 : 400), kMs); });
}

TEST(Findings, LowOccupancyNamesTheLimit) {
  const auto write = [](Program& p, bool is_faulty) {
    Work kernel = p.kernel(5000);
    kernel.dynamic_shared_bytes = is_faulty ? 48 << 10 : 8 << 10;
    p.run(kernel, kMs);
  };
  expect_priced("low-occupancy", write);
  Program p;
  write(p, true);
  EXPECT_NE(p.report().findings.at(0).message.find("48.0 KiB of shared memory"), std::string::npos);
}

TEST(Findings, ExposedCommunication) {
  expect_priced("exposed-communication", [](Program& p, bool is_faulty) {
    for (int i = 0; i < 4; ++i)
      p.run(p.kernel(8, "ncclDevKernel_AllReduce"), kMs, is_faulty ? 1 : 2)
          .run(p.kernel(5000), 2 * kMs);
  });
}

TEST(Findings, Straggler) {
  const auto findings = [](Time slowest) {
    std::vector<DeviceSummary> ranks;
    for (const Time own : {60 * kMs, slowest, 61 * kMs}) {
      ranks.push_back({.rank = static_cast<std::int32_t>(ranks.size()),
                       .span = {0, 100 * kMs},
                       .communication = 100 * kMs - own});
    }
    std::vector<Finding> found;
    add_straggler(ranks, 0, found);
    return found;
  };
  EXPECT_TRUE(findings(61 * kMs).empty());
  EXPECT_EQ(findings(90 * kMs).at(0).saving, 30 * kMs);
  EXPECT_TRUE(findings(90 * kMs).at(0).message.starts_with("Rank 1 "));
}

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

TEST(Findings, ARunInsideCollectivesIsNotCalledHealthy) {
  Program p;
  p.run(p.kernel(8, "ncclDevKernel_AllReduce"), 50 * kMs).sync();
  EXPECT_TRUE(contains(first_screen(p.report(), {}), "inside collectives"));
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
    Trace trace = trace_of(sketch);
    const Report report = make_report(trace, {});
    const DeviceSummary& device = report.devices.at(0);
    const auto path = report.critical_path.value_or(CriticalPath{}).parts;
    RC_ASSERT(std::reduce(path.begin(), path.end()) == duration(device.span));
    RC_ASSERT(std::ranges::min(path) >= 0);
    RC_ASSERT(std::reduce(device.idle.begin(), device.idle.end()) ==
              duration(device.span) - device.busy);
    RC_ASSERT(std::ranges::min(device.idle) >= 0);
  }));
}

}  // namespace
}  // namespace warptrace
