// Each rule on a program in which it must fire, and on one close by in which it must not.
#include <gtest/gtest.h>
#include <set>

#include "analysis/report.h"
#include "base/text.h"
#include "report/text_report.h"
#include "report/wording.h"
#include "support/simulated_program.h"

namespace warptrace {
namespace {

using WriteProgram = std::function<void(Program&, bool is_faulty)>;

struct Outcome {
  Finding finding;
  Time real_saving = 0;
};

// Builds the program with and without its fault, and expects the finding for the first alone.
Outcome expect_finding(std::string_view id, const WriteProgram& write) {
  Program faulty;
  Program fixed;
  write(faulty, true);
  write(fixed, false);
  const Report before = faulty.sync().report();
  const Report after = fixed.sync().report();
  EXPECT_EQ(std::ranges::count(after.findings, id, &Finding::id), 0);
  const Finding& first = before.findings.at(0);
  EXPECT_EQ(first.id, id);
  EXPECT_GT(first.evidence.count, 0U);
  EXPECT_GT(first.evidence.total, 0);
  EXPECT_EQ(std::pair(first.evidence.gpu, first.evidence.pid), std::pair(0, Sketch::kMain));
  return {first, duration(before.devices[0].span) - duration(after.devices[0].span)};
}

// The same, and its saving must be the real difference.
void expect_saving(std::string_view id, const WriteProgram& write) {
  const auto [finding, real_saving] = expect_finding(id, write);
  ASSERT_TRUE(finding.saving.has_value());
  EXPECT_NEAR(static_cast<double>(finding.saving.value_or(0)), static_cast<double>(real_saving),
              0.1 * static_cast<double>(real_saving) + 10 * kUs);
}

// For the rules whose saving a trace cannot show.
void expect_unknown_saving(std::string_view id, const WriteProgram& write) {
  EXPECT_EQ(expect_finding(id, write).finding.saving, std::nullopt);
}

// 500 operations of 1 us each, which one graph launch would run back to back.
void expect_saving_of_a_graph(const Report& report) {
  const Finding& finding = report.findings.at(0);
  EXPECT_EQ(finding.id, "launch-bound");
  const Time left = duration(report.devices.at(0).span) - finding.saving.value_or(0);
  EXPECT_GE(left, 495 * kUs);
  EXPECT_LE(left, 625 * kUs);
}

TEST(Findings, SameStream) {
  expect_saving("same-stream", [](Program& p, bool is_faulty) {
    for (std::uint32_t i = 1; i <= 3; ++i) p.run(p.kernel(30), 10 * kMs, is_faulty ? 1 : i);
  });
}

TEST(Findings, AChainOfDifferentKernelsIsNotToldToUseStreams) {
  Program p;
  for (const char* name : {"a", "b", "c", "d", "e", "f"}) p.run(p.kernel(30, name), 10 * kMs);
  EXPECT_TRUE(p.sync().report().findings.empty());
}

TEST(Findings, HostSync) {
  expect_saving("host-sync", [](Program& p, bool is_faulty) {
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
  expect_saving("event-wait", [](Program& p, bool is_faulty) {
    p.run(p.kernel(), 10 * kMs, 1);
    if (is_faulty) p.order_by_event(1, 2);
    p.run(p.kernel(), 10 * kMs, 2);
  });
}

TEST(Findings, DefaultStream) {
  expect_saving("default-stream", [](Program& p, bool is_faulty) {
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
  expect_saving("gpu-full", [](Program& p, bool on_two_streams) {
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
  expect_saving("pageable-copy", [](Program& p, bool is_faulty) {
    const Work copy =
        Program::upload(25'000'000, is_faulty ? MemoryKind::kPageable : MemoryKind::kPinned);
    for (int i = 0; i < 4; ++i)
      p.run(p.kernel(5000), 100 * kUs).run(copy, is_faulty ? 4 * kMs : kMs);
  });
}

TEST(Findings, NoCopyOverlap) {
  expect_saving("no-copy-overlap", [](Program& p, bool is_faulty) {
    for (int i = 0; i < 8; ++i) {
      p.run(Program::upload(1 << 24, MemoryKind::kPinned), kMs, is_faulty ? 1 : 2);
      if (!is_faulty) p.order_by_event(2, 1);
      p.run(p.kernel(5000), 2 * kMs);
    }
  });
}

TEST(Findings, SmallCopies) {
  expect_saving("small-copies", [](Program& p, bool is_faulty) {
    const Work read_back{
        .bytes = 8, .kind = WorkKind::kCopy, .direction = CopyDirection::kDeviceToHost};
    for (int i = 0; i < 40; ++i) {
      p.run(p.kernel(5000), 30 * kUs);
      if (is_faulty) p.run(read_back, 3 * kUs).sync().now += 10 * kUs;
    }
  });
}

TEST(Findings, HostRoundTripLeavesOutItsSymptoms) {
  const auto write = [](Program& p, bool is_faulty) {
    Work down = Program::upload(1 << 24, MemoryKind::kDevice);
    down.direction = CopyDirection::kDeviceToHost;
    down.to = MemoryKind::kPageable;
    p.run(p.kernel(5000), kMs);
    for (int i = 0; i < 20; ++i) {
      if (is_faulty) {
        p.run(down, 2 * kMs).sync().now += 3 * kMs;
        p.run(Program::upload(1 << 24, MemoryKind::kPageable), 2 * kMs);
      }
      p.run(p.kernel(5000), kMs);
    }
  };
  expect_saving("host-round-trip", write);
  Program p;
  write(p, true);
  EXPECT_EQ(std::ranges::count(p.report().findings, "host-gaps", &Finding::id), 0);
}

TEST(Findings, PinningIsPricedByTheGpusOwnLink) {
  const auto saving = [](std::uint32_t compute_major) {
    Program p;
    p.sketch.rows().devices[0].compute_major = compute_major;
    p.run(p.kernel(5000), kMs).run(Program::upload(500'000'000, MemoryKind::kPageable), 100 * kMs);
    return static_cast<double>(p.report().findings.at(0).saving.value_or(0));
  };
  EXPECT_NEAR(saving(7), 60 * kMs, kMs);
  EXPECT_NEAR(saving(9), 90 * kMs, kMs);
}

TEST(Findings, LaunchBound) {
  Program bound;
  Program busy;
  for (int i = 0; i < 500; ++i) {
    bound.run(bound.kernel(5000), kUs);
    busy.run(busy.kernel(5000), 100 * kUs);
  }
  expect_saving_of_a_graph(bound.sync().report());
  EXPECT_TRUE(busy.sync().report().findings.empty());
}

TEST(Findings, AGraphSavesTheCallsOfMemsetsToo) {
  Program program;
  for (int i = 0; i < 250; ++i)
    program.run({.bytes = 8, .kind = WorkKind::kMemset}, kUs).run(program.kernel(5000), kUs);
  expect_saving_of_a_graph(program.sync().report());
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
  EXPECT_NEAR(static_cast<double>(finding.step_saving.value_or(0)), 16 * kUs, 200);
}

TEST(Findings, HostGaps) {
  expect_saving("host-gaps", [](Program& p, bool is_faulty) {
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
  EXPECT_EQ(duration(finding.evidence.worst), 20 * kMs);
}

TEST(Findings, HostGapsCountTheStretchesInTheMiddleOfAGap) {
  Program p;
  p.run(p.kernel(5000), kMs);
  for (const Time length : {5 * kMs, 20 * kMs, 30 * kMs, 6 * kMs}) {
    p.now += length;
    p.call("cudaEventRecord");
  }
  const Finding finding = p.run(p.kernel(5000), kMs).sync().report().findings.at(0);
  EXPECT_EQ(finding.id, "host-gaps");
  EXPECT_EQ(duration(finding.evidence.worst), 30 * kMs);
}

TEST(Findings, SmallCopiesSayWhenTheirSavingHidesTracedGraphLaunches) {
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
    return conclusions(p.run(p.kernel(5000, name), kMs).report()).at(1);
  };
  EXPECT_TRUE(remark("k").starts_with("Most of the time"));
  EXPECT_TRUE(remark("ncclDevKernel_AllReduce").starts_with("Critical path"));
}

TEST(Findings, AllocInLoop) {
  expect_saving("alloc-in-loop", [](Program& p, bool is_faulty) {
    for (int i = 0; i < 5; ++i) {
      p.run(p.kernel(5000), kMs);
      if (is_faulty) p.call("cudaFree", 2 * kMs).call("cudaMalloc", kMs);
    }
  });
}

TEST(Findings, LazyLoading) {
  expect_saving("lazy-loading", [](Program& p, bool is_faulty) {
    if (is_faulty) p.run(p.kernel(5000), kMs);
    p.call("cuLibraryLoadData", 20 * kMs);
    if (!is_faulty) p.run(p.kernel(5000), kMs);
    p.run(p.kernel(5000), kMs);
  });
}

TEST(Findings, LaunchesThatLoadTheirKernelsAreNotLaunchBound) {
  Program p;
  for (int kernel = 0; kernel < 24; ++kernel) {
    p.sketch.rows().overheads.push_back(
        {p.now, p.now + 3 * kUs, p.sketch.thread(Sketch::kMain), OverheadKind::kModuleLoading});
    p.run(p.kernel(5000, concat("k", kernel)), kUs);
  }
  const std::vector<Finding> findings = p.report().findings;
  ASSERT_EQ(findings.size(), 1U);
  EXPECT_EQ(findings[0].id, "lazy-loading");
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
  expect_saving("page-migration", [](Program& p, bool is_faulty) {
    const Work pages{.bytes = 1'000'000,
                     .kind = WorkKind::kMigration,
                     .direction = CopyDirection::kHostToDevice};
    p.run(p.kernel(5000), is_faulty ? 10 * kMs : kMs);
    for (Time at = kMs; is_faulty && at < 10 * kMs; at += kMs)
      p.sketch.operation(pages, at, at + 50 * kUs, 9);
  });
}

TEST(Findings, SmallGrid) {
  expect_unknown_saving(
      "small-grid", [](Program& p, bool is_faulty) { p.run(p.kernel(is_faulty ? 4 : 400), kMs); });
}

TEST(Findings, AReasonForNoOverlapSuppressesSmallGridAndNothingElse) {
  const auto ids = [](std::uint32_t kernels) {
    Program p;
    p.run(p.kernel(5000), kMs).now += 10 * kMs;
    for (std::uint32_t i = 0; i < kernels; ++i) p.run(p.kernel(4), 10 * kMs);
    std::set<std::string> found;
    for (const Finding& finding : p.report().findings) found.insert(finding.id);
    return found;
  };
  EXPECT_EQ(ids(1), (std::set<std::string>{"host-gaps", "small-grid"}));
  EXPECT_EQ(ids(3), (std::set<std::string>{"host-gaps", "same-stream"}));
}

TEST(Findings, CarryTheirWorstInstanceAsData) {
  Program p;
  p.run(p.kernel(30, "first"), 10 * kMs, 4).sketch.range("solve", p.now, p.now + kMs);
  const Report report = p.run(p.kernel(30, "second"), 10 * kMs, 4).sync().report();
  const Evidence& evidence = report.findings.at(0).evidence;
  EXPECT_EQ(std::tie(evidence.operation, evidence.call, evidence.range),
            std::tuple("second", "cudaLaunchKernel", "solve"));
  EXPECT_EQ(std::tuple(evidence.count, evidence.stream, evidence.operation_correlation),
            std::tuple(1U, 4U, 2U));
  EXPECT_EQ(evidence.total, duration(evidence.worst));
}

TEST(Verdict, FollowsTheFindingsAndTheData) {
  Program busy;
  EXPECT_EQ(busy.run(busy.kernel(5000), kMs).report().verdict.id, "healthy");
  EXPECT_EQ(Program().report().verdict.id, "no-gpu-work");

  Program lossy;
  lossy.sketch.add_notice("dropped-records", "Some were dropped.");
  EXPECT_EQ(lossy.run(lossy.kernel(5000), kMs).report().verdict.id, "incomplete");

  Program slow;
  slow.run(slow.kernel(5000), kMs).now += 20 * kMs;
  const Verdict verdict = slow.run(slow.kernel(5000), kMs).report().verdict;
  EXPECT_EQ(std::tie(verdict.id, verdict.message), std::tuple("findings", "1 finding: host-gaps."));
  EXPECT_LT(verdict.model_error.value_or(1), 0.01);
}

TEST(Findings, LowOccupancyNamesTheLimit) {
  const auto write = [](Program& p, bool is_faulty) {
    Work kernel = p.kernel(5000);
    kernel.dynamic_shared_bytes = is_faulty ? 48 << 10 : 8 << 10;
    p.run(kernel, kMs);
  };
  expect_unknown_saving("low-occupancy", write);
  Program p;
  write(p, true);
  EXPECT_NE(p.report().findings.at(0).message.find("48.0 KiB of shared memory"), std::string::npos);
}

TEST(Findings, ExposedCommunication) {
  expect_saving("exposed-communication", [](Program& p, bool is_faulty) {
    for (int i = 0; i < 4; ++i)
      p.run(p.kernel(8, "ncclDevKernel_AllReduce"), kMs, is_faulty ? 1 : 2)
          .run(p.kernel(5000), 2 * kMs);
  });
}

TEST(Findings, ARunInsideCollectivesIsNotCalledHealthy) {
  Program p;
  p.run(p.kernel(8, "ncclDevKernel_AllReduce"), 50 * kMs).sync();
  EXPECT_TRUE(contains(first_screen(p.report(), {}), "inside collectives"));
}

}  // namespace
}  // namespace warptrace
