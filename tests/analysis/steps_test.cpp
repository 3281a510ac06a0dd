// Finding the program's iteration, and judging that alone.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <random>

#include "base/text.h"
#include "support/simulated_program.h"

namespace warptrace {
namespace {

Work download_of(std::uint64_t bytes) {
  return {.bytes = bytes,
          .kind = WorkKind::kCopy,
          .direction = CopyDirection::kDeviceToHost,
          .to = MemoryKind::kPinned};
}

void run_kernels(Program& p, std::initializer_list<const char*> names, Time each = 100 * kUs) {
  for (const char* name : names) p.run(p.kernel(5000, name), each);
}

void forward_pass(Program& p, int layers = 6) {
  run_kernels(p, {"embed"});
  for (int layer = 0; layer < layers; ++layer) run_kernels(p, {"norm", "gemm", "act", "gemm"});
  run_kernels(p, {"head", "loss"});
}

// 47 kernels, which take 4.7 ms and their pauses.
void training_step(Program& p) {
  forward_pass(p);
  for (int layer = 0; layer < 6; ++layer) run_kernels(p, {"dgemm", "dact", "dgemm"});
  run_kernels(p, {"adam", "adam"});
}
constexpr double kTrainingStep = 47 * (101 * kUs);

Report report_on(Program& p, const Selection& selection = {}) {
  return make_report(TraceView(trace_of(p.sketch), selection));
}

StepSummary steps_of(const Report& report) { return report.loop.value_or(LoopSummary()).steps; }

std::vector<std::string> ids_of(const std::vector<Finding>& findings) {
  std::vector<std::string> ids;
  for (const Finding& finding : findings) ids.push_back(finding.id);
  return ids;
}

using Ids = std::vector<std::string>;

TEST(Steps, AreIterationsAndNotLayers) {
  for (const int layers : {2, 3, 12, 80}) {
    Program p;
    for (int step = 0; step < 20; ++step) forward_pass(p, layers);
    EXPECT_EQ(steps_of(report_on(p)).count, 19U) << layers;
  }
}

TEST(Steps, TakeAsLongAsTheGpuNeedsWhileTheHostRunsAhead) {
  Program p;
  for (int step = 0; step < 30; ++step) training_step(p);
  const Report report = report_on(p.sync());
  EXPECT_EQ(steps_of(report).found_by, "repetition");
  EXPECT_NEAR(static_cast<double>(steps_of(report).mean()), kTrainingStep, kUs);
  EXPECT_EQ(report.verdict.id, "healthy");
}

TEST(Steps, ACheckpointInEachTenthIsAStallAndNoLongerStep) {
  for (const bool has_layers : {true, false}) {
    Program p;
    for (int step = 1; step <= 55; ++step) {
      has_layers ? training_step(p) : run_kernels(p, {"flux", "advance"}, 2 * kMs);
      if (step % 10 == 0) p.run(download_of(1 << 28), 10 * kMs).sync().now += 90 * kMs;
    }
    const Report report = report_on(p.sync());
    EXPECT_EQ(steps_of(report).count, 54U);
    ASSERT_EQ(ids_of(report.findings), Ids{"periodic-stall"});
    EXPECT_NEAR(static_cast<double>(report.findings[0].saving.value_or(0)), 500 * kMs, kMs);
    EXPECT_TRUE(report.findings[0].message.starts_with("One step in every 10 (5 in all)"));
    EXPECT_TRUE(contains(report.findings[0].message, "copies 256 MiB to the host"));
  }
}

TEST(Steps, AnEvaluationBetweenEpochsIsNeitherStepsNorAStall) {
  Program p;
  for (int epoch = 0; epoch < 6; ++epoch) {
    for (int step = 0; step < 15; ++step) training_step(p);
    for (int batch = 0; batch < 8; ++batch) forward_pass(p);
  }
  const Report report = report_on(p.sync());
  EXPECT_EQ(steps_of(report).count, 90U);
  EXPECT_NEAR(static_cast<double>(steps_of(report).median), kTrainingStep, kUs);
  EXPECT_EQ(report.verdict.id, "healthy");
}

TEST(Steps, OutlastShapesThatChooseOtherKernels) {
  Program p;
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp,bugprone-random-generator-seed)
  for (int step = 0; step < 40; ++step) {
    const auto variant = random() % 5;
    training_step(p);
    for (unsigned part = 0; part < 3 + variant; ++part)
      p.run(p.kernel(5000, concat("tile", variant)), 200 * kUs);
    run_kernels(p, {"clip"});
  }
  EXPECT_EQ(steps_of(report_on(p.sync())).count, 39U);
}

TEST(Steps, OutlastRequestsWhoseProductsAllChangeTheirKernel) {
  Program p;
  for (int request = 0; request < 60; ++request) {
    for (int layer = 0; layer < 5; ++layer)
      p.run(p.kernel(5000, concat("gemm", request * 7 % 11)), kMs).run(p.kernel(5000, "act"), kMs);
    p.run(p.kernel(5000, "argmax"), kUs).run(download_of(8), kUs).sync();
  }
  EXPECT_EQ(steps_of(report_on(p)).count, 59U);
}

TEST(Steps, AreUpdatesWithAccumulatedGradientsButNotLogs) {
  const auto count = [](int period, bool is_log) {
    Program p;
    for (int batch = 1; batch <= 96; ++batch) {
      training_step(p);
      if (batch % period != 0) continue;
      run_kernels(p, {"norm2", "stack", "loss"}, kUs);  // the last is also in each batch
      if (is_log) p.run(download_of(8), kUs).sync();
    }
    return static_cast<double>(steps_of(report_on(p)).count);
  };
  for (const int period : {4, 8, 16}) {
    EXPECT_NEAR(count(period, false), 96.0 / period, 1) << period;
    EXPECT_NEAR(count(period, true), 96, 1) << period;
  }
}

TEST(Steps, AreThoseOfTrainingEvenIfEvaluationHasMoreBatches) {
  Program p;
  for (int epoch = 0; epoch < 4; ++epoch) {
    for (int step = 0; step < 25; ++step) {
      training_step(p);
      run_kernels(p, {"clip", "scale"});
    }
    for (int batch = 0; batch < 35; ++batch) {
      forward_pass(p);
      run_kernels(p, {"argmax", "equal"});
      p.run(download_of(8), kUs).sync();
    }
  }
  EXPECT_NEAR(static_cast<double>(steps_of(report_on(p)).count), 100, 1);
}

TEST(Steps, ALongRowOfSlowOnesAtTheStartIsNoWarmUp) {
  Program p;
  for (int step = 0; step < 100; ++step) p.run(p.kernel(5000), step < 45 ? 5 * kMs / 2 : kMs);
  EXPECT_EQ(steps_of(report_on(p)).count, 99U);
}

TEST(Steps, AreNotFoundWithoutALoopOrInASinglePass) {
  Program once;
  for (int kernel = 0; kernel < 50; ++kernel) once.run(once.kernel(5000, concat("k", kernel)), kMs);
  EXPECT_FALSE(report_on(once).loop);

  Program training;
  training_step(training);
  EXPECT_FALSE(report_on(training).loop);

  Program inference;
  forward_pass(inference, 24);
  inference.sketch.range("model.forward", 0, inference.now);
  EXPECT_FALSE(report_on(inference).loop);
}

void run_in_ranges(Program& p, std::string_view name, int count,
                   const std::function<void()>& work) {
  for (int round = 0; round < count; ++round) {
    const Time start = p.now;
    work();
    p.sketch.range(name, start, p.now);
  }
}

TEST(Steps, FollowARangeUnlessItIsAnEpochOrALayer) {
  const auto write = [](Program& p, bool marks_steps) {
    run_in_ranges(p, "epoch", 3, [&] {
      run_in_ranges(p, marks_steps ? "work" : "", 10, [&] {
        run_kernels(p, {"embed"});
        run_in_ranges(p, "block", 12, [&] { run_kernels(p, {"gemm", "act"}); });
        run_kernels(p, {"head"});
      });
    });
  };
  Program marked;
  write(marked, true);
  const Trace trace = trace_of(marked.sketch);
  const auto found = [&](const Selection& selection) {
    const StepSummary steps = steps_of(make_report(TraceView(trace, selection)));
    return std::pair(steps.name, steps.count);
  };
  using Found = std::pair<std::string, std::uint64_t>;
  EXPECT_EQ(found({}), Found("work", 30));
  EXPECT_EQ(found({.step = "epoch"}), Found("epoch", 3));
  EXPECT_EQ(found({.ignores_steps = true}), Found("", 0));
  EXPECT_THROW(found({.step = "missing"}), UnknownRange);
}

TEST(Steps, OfThreadsThatInterleaveAtRandomAreThoseOfTheBusiest) {
  Program p;
  std::mt19937 random(2);  // NOLINT(cert-msc32-c,cert-msc51-cpp,bugprone-random-generator-seed)
  std::uint32_t id = 0;
  const auto launch = [&](std::string_view name, Time length, std::uint32_t thread) {
    p.sketch.call("cudaLaunchKernel", p.now, p.now + 5 * kUs, ++id, thread);
    p.sketch.kernel(name, p.now + 6 * kUs, p.now + 6 * kUs + length, thread, id);
    p.now += length + 6 * kUs;
  };
  for (int step = 0; step < 50; ++step) {
    for (const char* name : {"a", "b", "c"}) {
      launch(name, kMs, 1);
      for (auto others = (1U << (random() % 6)); others > 1; --others)
        launch(concat("other", random() % 100), kUs, 2);
    }
  }
  EXPECT_NEAR(static_cast<double>(steps_of(report_on(p)).count), 49, 1);
}

void compile(Program& p, Time length) {
  p.sync().now += length;
  p.call("cuModuleLoadData", kMs);
}

TEST(StartUp, IsSplitIntoItsPartsAndKeepsItsFindingsAndKernels) {
  Program p;
  p.run(p.kernel(5000, "fill"), 50 * kMs);
  compile(p, 3 * kSecond);
  for (int trial = 0; trial < 100; ++trial)
    p.call("cudaEventRecord")
        .run(p.kernel(5000, "candidate"), 10 * kMs)
        .call("cudaEventRecord")
        .sync();
  for (int step = 0; step < 10; ++step) training_step(p);
  const Report report = report_on(p.sync());
  const StartUp start_up = report.loop.value_or(LoopSummary()).start_up;
  const auto [compiling, autotuning, loading, host, gpu, imports] = start_up.parts;
  EXPECT_EQ(compiling + autotuning + loading + host + gpu, start_up.length);
  EXPECT_EQ(std::pair(compiling, loading), std::pair(3 * kSecond, kMs));
  EXPECT_NEAR(static_cast<double>(autotuning), kSecond, 20 * kMs);
  EXPECT_EQ(ids_of(start_up.findings), (Ids{"compiling", "autotuning"}));
  EXPECT_EQ(report.verdict.id, "healthy");
  EXPECT_EQ(report.kernels.at(0).name, "candidate");
  EXPECT_EQ(std::ranges::count(report.judged_work().kernels, "candidate", &KernelTotal::name), 0);
}

TEST(StartUp, ReadingDataThatIsThenUploadedIsNotCompiling) {
  Program p;
  p.run(p.kernel(5000, "fill"), kMs).now += 20 * kSecond;
  p.run(Program::upload(1 << 26, MemoryKind::kPinned), kMs);
  compile(p, kSecond);
  for (int step = 0; step < 10; ++step) training_step(p);
  EXPECT_EQ(report_on(p).loop.value_or(LoopSummary()).start_up.parts[0], kSecond);
}

TEST(StartUp, AProgramThatTimesItsOwnStepsIsNoAutotuner) {
  Program p;
  p.call("cuLibraryLoadData", kMs);
  for (int step = 0; step < 100; ++step)
    p.call("cudaEventRecord").run(p.kernel(5000), kMs).call("cudaEventRecord");
  EXPECT_EQ(steps_of(report_on(p.sync())).count, 99U);
}

TEST(SlowSteps, CompilingAfterTheStepsBeganIsRecompilation) {
  for (const int period : {25, 1}) {
    Program p;
    for (int step = 0; step < 60; ++step) {
      if (step % period == 0) compile(p, 200 * kMs);
      training_step(p);
    }
    const Report report = report_on(p.sync());
    ASSERT_EQ(ids_of(report.findings).at(0), "recompilation") << period;
    const auto compilations = period == 1 ? static_cast<double>(steps_of(report).count) : 2;
    EXPECT_NEAR(static_cast<double>(report.findings[0].saving.value_or(0)) / compilations,
                201 * kMs, kMs);
  }
}

TEST(SlowSteps, AreBlamedOnWhatLeftTheGpuIdleAndNotOnAWaitForItsWork) {
  Program p;
  for (int step = 1; step <= 100; ++step) {
    training_step(p);
    if (step % 20 == 0) p.sync().now += 40 * kMs;
  }
  const Finding stall = report_on(p).findings.at(0);
  EXPECT_TRUE(contains(stall.message, "idle for 40.0 ms with the host busy outside CUDA"))
      << stall.message;
}

TEST(Verdict, BusyStepsDoNotMakeALongIdleEndHealthy) {
  Program p;
  for (int step = 0; step < 20; ++step) training_step(p);
  p.sync().now += kSecond;
  EXPECT_EQ(report_on(p.run(p.kernel(5000, "last"), kUs)).verdict.id, "unexplained");
}

TEST(Verdict, CopiesAloneAreJudgedToo) {
  Program p;
  p.run(Program::upload(1 << 28, MemoryKind::kPageable), 50 * kMs);
  EXPECT_EQ(ids_of(report_on(p).findings), Ids{"pageable-copy"});
}

TEST(Verdict, IdleTimeThatNoRuleExplainsIsNotHealthy) {
  Program p;
  for (int step = 0; step < 20; ++step) {
    p.run(p.kernel(5000), 8 * kMs);
    p.free_at[1] += 2 * kMs;  // as for another process
  }
  const Verdict verdict = report_on(p.sync()).verdict;
  EXPECT_EQ(verdict.id, "unexplained");
  EXPECT_TRUE(contains(verdict.message, "idle for 2.00 ms a step (20.0%)")) << verdict.message;
}

// What must not change a diagnosis.
struct Disguise {
  int steps = 30;
  Time start_up = 0;
  int set_up_kernels = 0;
  std::string prefix;
};

struct Diagnosis {
  Ids ids;
  double first_step_saving = 0;
};

constexpr std::array<std::string_view, 7> kFaults = {"",
                                                     "host-gaps",
                                                     "launch-bound",
                                                     "same-stream",
                                                     "small-copies",
                                                     "alloc-in-loop",
                                                     "pageable-copy"};

void write_faulty_step(Program& p, std::string_view fault, const std::string& prefix) {
  const Time length = fault == "launch-bound" ? kUs : 100 * kUs;
  if (fault == "pageable-copy") p.run(Program::upload(1 << 22, MemoryKind::kPageable), kMs);
  for (const char* name : {"a", "b", "c"})
    p.run(p.kernel(fault == "same-stream" ? 20 : 5000, prefix + name), length);
  if (fault == "host-gaps") p.now += 3 * kMs;
  if (fault == "small-copies") p.run(download_of(4), 3 * kUs).sync().now += 100 * kUs;
  if (fault == "alloc-in-loop") p.call("cudaFree", 400 * kUs).call("cudaMalloc", 400 * kUs);
}

Diagnosis diagnose(std::string_view fault, const Disguise& disguise) {
  Program p;
  for (int kernel = 0; kernel < disguise.set_up_kernels; ++kernel)
    p.run(p.kernel(1, concat("set_up", kernel)), 2 * kUs).now += disguise.start_up / 10;
  p.now += disguise.start_up;
  for (int step = 0; step < disguise.steps; ++step) write_faulty_step(p, fault, disguise.prefix);
  const Report report = report_on(p.sync());
  for (const Finding& finding : report.findings)
    RC_ASSERT(finding.saving.value_or(0) <= duration(steps_of(report).span));
  return {ids_of(report.findings),
          report.findings.empty()
              ? 0
              : static_cast<double>(report.findings[0].step_saving.value_or(0))};
}

TEST(NoCliffs, StartUpMoreStepsOtherNamesAndTinyKernelsChangeNothing) {
  EXPECT_TRUE(rc::check([] {
    const auto draw = [](int low, int high) {
      return *rc::gen::resize(100, rc::gen::inRange(low, high));
    };
    const std::string_view fault = kFaults[static_cast<std::size_t>(draw(0, kFaults.size()))];
    const Diagnosis plain = diagnose(fault, {});
    RC_ASSERT((plain.ids.empty() ? "" : plain.ids[0]) == fault);
    const Diagnosis disguised =
        diagnose(fault, {draw(12, 300), draw(0, 2) * (draw(0, 20'000) * kMs), draw(0, 40),
                         concat("v", draw(0, 1000))});
    RC_ASSERT(disguised.ids == plain.ids);
    RC_ASSERT(std::abs(disguised.first_step_saving - plain.first_step_saving) <=
              0.15 * plain.first_step_saving);
  }));
}

TEST(NoCliffs, AFewLateKernelsAreLaunchBoundAsManyAre) {
  for (int kernels = 6; kernels < 70; ++kernels) {
    Program p;
    for (int kernel = 0; kernel < kernels; ++kernel) p.run(p.kernel(5000), 8 * kUs).now += 50 * kUs;
    EXPECT_EQ(ids_of(report_on(p).findings), Ids{"launch-bound"}) << kernels;
  }
}

TEST(NoCliffs, TinySetUpKernelsDoNotHideOneStreamEvenWithoutSteps) {
  Program p;
  run_kernels(p, {"a", "b", "c", "d", "e"}, 2 * kUs);
  for (int kernel = 0; kernel < 3; ++kernel) p.run(p.kernel(30), 10 * kMs);
  EXPECT_EQ(ids_of(report_on(p).findings), Ids{"same-stream"});
}

TEST(NoCliffs, AFewFreesDoNotPriceAllocationsThatHappenOnce) {
  Program p;
  for (int part = 0; part < 4; ++part)
    p.run(p.kernel(5000, concat("k", part)), kMs).sync().call("cudaMalloc", 50 * kMs);
  p.call("cudaFree", kMs).call("cudaFree", kMs).call("cudaFree", kMs).run(p.kernel(5000), kMs);
  EXPECT_EQ(std::ranges::count(report_on(p).findings, "alloc-in-loop", &Finding::id), 0);
}

}  // namespace
}  // namespace warptrace
