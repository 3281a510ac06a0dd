#include <gmock/gmock.h>

#include <deque>

#include "support/simulated_program.h"
#include "trace/call_kind.h"
#include "trace/memory/totals_tracker.h"

namespace warptrace {
namespace {

using testing::HasSubstr;

constexpr std::int64_t kMiB = 1 << 20;
constexpr std::int64_t kGiB = 1 << 30;

// A PyTorch program on a GPU of 16 GiB.
class MemoryTest : public testing::Test {
 protected:
  struct Tensor {
    std::uint64_t address;
    std::int64_t bytes;
  };

  MemoryTest() { sketch.rows().devices[0].memory_bytes = 16 * kGiB; }

  StackId line(std::uint32_t number, StackId caller = 0, std::string_view function = "main") {
    return sketch.add_frame({.caller = caller,
                             .function = sketch.string(function),
                             .file = sketch.string("train.py"),
                             .line = number});
  }

  Tensor allocate(std::int64_t bytes, StackId stack, bool is_for_autograd = false) {
    const Tensor tensor{
        std::exchange(next_address, next_address + static_cast<std::uint64_t>(bytes)), bytes};
    change({.address = tensor.address,
            .bytes = bytes,
            .stack = stack,
            .is_for_autograd = is_for_autograd});
    return tensor;
  }
  void release(Tensor tensor) { change({.address = tensor.address, .bytes = -tensor.bytes}); }

  void launch(StackId stack, std::string_view name = "k") {
    program.run(program.kernel(5000, name), kMs).sketch.rows().calls.back().stack = stack;
  }

  void run_steps(int count, const std::function<void(int step)>& body) {
    for (int step = 0; step < count; ++step) {
      launch(forward, "forward");
      body(step);
      launch(update, "update");
      program.sync();
    }
  }

  std::optional<Finding> leak() {
    const Report report = program.report();
    const auto found = std::ranges::find(report.findings, "memory-leak", &Finding::id);
    return found == report.findings.end() ? std::nullopt : std::optional(*found);
  }

  MemoryShortage run_out(std::int64_t bytes) {
    sketch.rows().failed_allocations.push_back(
        {.time = program.now, .bytes = static_cast<std::uint64_t>(bytes), .stream = gpu()});
    return program.report().failure.value_or(RunFailure()).memory.value_or(MemoryShortage());
  }

  Index gpu() { return sketch.stream({.device = 0, .id = kNone}); }

  void change(TensorAllocation row) {
    row.time = program.now += kUs;
    row.stream = gpu();
    row.thread = sketch.thread(Sketch::kMain);
    live += static_cast<std::uint64_t>(row.bytes);
    if (const auto totals = tracker.before(row, live, live + cached))
      sketch.rows().allocator_totals.push_back(*totals);
    sketch.rows().tensor_allocations.push_back(row);
  }

  Program program;
  Sketch& sketch = program.sketch;
  const StackId forward = line(10);
  const StackId keeps = line(11);
  const StackId update = line(12);
  TotalsTracker tracker;
  std::uint64_t next_address = 1 << 30;
  std::uint64_t live = 0;
  std::uint64_t cached = 0;
};

TEST_F(MemoryTest, ALeakIsForeseenToTheStep) {
  run_steps(40, [&](int) { allocate(64 * kMiB, keeps); });
  const Finding finding = leak().value_or(Finding());
  EXPECT_EQ(finding.leaked_per_step, 64 * kMiB);
  EXPECT_NEAR(static_cast<double>(finding.full_at_step.value_or(0)), 256, 1);
  ASSERT_EQ(finding.where.size(), 1U);
  EXPECT_EQ(finding.where[0].line, 11U);
}

TEST_F(MemoryTest, OneKeptResultOfEachStepIsNoGraph) {
  run_steps(40, [&](int) { allocate(64 * kMiB, keeps, true); });
  EXPECT_THAT(leak().value_or(Finding()).message, HasSubstr("still live many steps later"));
}

TEST_F(MemoryTest, SeveralKeptTensorsOfEachStepAreAGraph) {
  run_steps(40, [&](int) {
    for (int layer = 0; layer < 3; ++layer) allocate(32 * kMiB, keeps, true);
  });
  EXPECT_THAT(leak().value_or(Finding()).fix, HasSubstr("no_grad()"));
}

TEST_F(MemoryTest, ALeakMayBeRare) {
  run_steps(400, [&](int step) {
    if (step % 50 == 0) allocate(500 * kMiB, keeps);
  });
  EXPECT_NEAR(static_cast<double>(leak().value_or(Finding()).leaked_per_step), 10 * kMiB, 2 * kMiB);
}

TEST_F(MemoryTest, ALeakMayBeginLate) {
  run_steps(60, [&](int step) {
    if (step >= 40) allocate(8 * kMiB, keeps);
  });
  EXPECT_EQ(leak().value_or(Finding()).leaked_per_step, 8 * kMiB);
}

TEST_F(MemoryTest, AListOfLossesNeverFillsTheGpu) {
  run_steps(40, [&](int) { allocate(512, keeps); });
  EXPECT_FALSE(leak());
}

TEST_F(MemoryTest, ACacheThatFillsLateIsNoLeak) {
  run_steps(100, [&](int step) {
    if (step < 90) allocate(64 * kMiB, keeps);
  });
  EXPECT_FALSE(leak());
}

TEST_F(MemoryTest, ACacheThatSaturatesIsNoLeak) {
  run_steps(100, [&](int step) { allocate(64 * kMiB >> step / 15, keeps); });
  EXPECT_FALSE(leak());
}

TEST_F(MemoryTest, AListThatIsEmptiedNowAndThenIsNoLeak) {
  std::vector<Tensor> outputs;
  run_steps(100, [&](int step) {
    outputs.push_back(allocate(64 * kMiB, keeps));
    if (step % 35 != 34) return;
    for (const Tensor tensor : std::exchange(outputs, {})) release(tensor);
  });
  EXPECT_FALSE(leak());
}

TEST_F(MemoryTest, DataThatOnlyMovesIsNoLeak) {
  std::deque<Tensor> inputs;
  for (int batch = 0; batch < 40; ++batch) inputs.push_back(allocate(64 * kMiB, line(1)));
  run_steps(40, [&](int) {
    allocate(64 * kMiB, keeps);
    release(inputs.front());
    inputs.pop_front();
  });
  EXPECT_FALSE(leak());
}

TEST_F(MemoryTest, OneBufferThatIsRebuiltLargerIsALeak) {
  Tensor results = allocate(kMiB, keeps);
  run_steps(40, [&](int step) {
    release(std::exchange(results, allocate(16 * kMiB * (step + 1), keeps)));
  });
  EXPECT_THAT(leak().value_or(Finding()).fix, HasSubstr("torch.cat"));
}

TEST_F(MemoryTest, KeysAndValuesGrowButAreNoLeak) {
  const StackId other = line(13);
  Tensor keys = allocate(kMiB, keeps);
  Tensor values = allocate(kMiB, other);
  run_steps(40, [&](int step) {
    release(std::exchange(keys, allocate(16 * kMiB * (step + 1), keeps)));
    release(std::exchange(values, allocate(16 * kMiB * (step + 1), other)));
  });
  const Report report = program.report();
  EXPECT_EQ(std::ranges::count(report.findings, "memory-leak", &Finding::id), 0);
  EXPECT_EQ(report.memory.gpus.at(0).growth_per_step, 32 * kMiB);
}

TEST_F(MemoryTest, LayersOfOneForwardPassAreNeitherStepsOfALeakNorForgotten) {
  for (int parameter = 0; parameter < 60; ++parameter) allocate(kMiB, line(1));
  const StackId layer = line(3, forward, "forward");
  const StackId activation = line(4, forward, "forward");
  for (int depth = 0; depth < 30; ++depth) {
    for (const StackId stack : {layer, activation}) {
      allocate(256 * kMiB, stack, true);
      launch(stack, stack == layer ? "layer" : "activation");
    }
  }
  sketch.rows().failed_allocations.push_back({.time = program.now, .bytes = kGiB, .stream = gpu()});
  const Report report = program.report();
  EXPECT_EQ(std::ranges::count(report.findings, "memory-leak", &Finding::id), 0);
  EXPECT_THAT(report.failure.value_or(RunFailure()).message, HasSubstr("one batch's activations"));
}

TEST_F(MemoryTest, OneValidationBatchWithoutNoGradIsEnough) {
  sketch.add_frame({.caller = line(3, forward, "forward"), .kind = CallFrameKind::kBackward});
  run_steps(20, [](int) {});
  allocate(15 * kGiB, line(3, line(20), "forward"), true);
  const MemoryShortage shortage = run_out(2 * kGiB);
  EXPECT_EQ(shortage.cause, "kept-activations");
  EXPECT_THAT(shortage.fix, HasSubstr("train.py:20 under torch.no_grad()"));
}

TEST_F(MemoryTest, FragmentationHasTheLargestPiece) {
  sketch.rows().allocations.push_back(
      {.address = next_address, .bytes = 15 * kGiB, .stream = gpu(), .kind = MemoryKind::kDevice});
  cached = 9 * kGiB;
  for (const std::int64_t gap : {2, 4, 3}) {
    allocate(2 * kGiB, keeps);
    next_address += static_cast<std::uint64_t>(gap * kGiB);
  }
  const MemoryShortage shortage = run_out(5 * kGiB);
  EXPECT_EQ(shortage.cause, "fragmentation");
  EXPECT_EQ(shortage.largest_cached_block, 4 * kGiB);
  EXPECT_EQ(shortage.shares.libraries, 0U);
}

class SharedGpuTest : public MemoryTest {
 protected:
  SharedGpuTest() {
    sample(12 * 1024);
    program.now += kSecond;
    sketch.rows().allocations.push_back({.time = program.now,
                                         .address = next_address,
                                         .bytes = kGiB,
                                         .stream = gpu(),
                                         .kind = MemoryKind::kDevice});
    allocate(kGiB, keeps);
    sample(13 * 1024 + 500);
    program.now += kMs;
  }

  void sample(std::int32_t mebibytes) {
    sketch.rows().samples.push_back(
        {.time = program.now, .stream = gpu(), .memory_used = mebibytes * 1000});
  }
};

TEST_F(SharedGpuTest, TheDriversListNamesTheOtherProcess) {
  sketch.rows().process_samples = {{program.now, gpu(), Sketch::kMain, 0, 1524'000},
                                   {program.now, gpu(), 77, sketch.string("jupyter"), 12'288'000}};
  const MemoryShortage shortage = run_out(4 * kGiB);
  EXPECT_THAT(shortage.explanation, HasSubstr("12.0 GiB, most of all pid 77 (jupyter)"));
  EXPECT_EQ(shortage.shares.contexts, 500 * kMiB);
}

TEST_F(SharedGpuTest, InAContainerWhatWasThereBeforeCounts) {
  sketch.rows().process_samples = {{program.now, gpu(), 5000, 0, 1524'000},
                                   {program.now, gpu(), 77, 0, 12'288'000}};
  const MemoryShortage shortage = run_out(4 * kGiB);
  EXPECT_EQ(shortage.cause, "other-process");
  EXPECT_EQ(shortage.shares.other_processes, 12 * kGiB);
}

TEST_F(SharedGpuTest, AListedProcessThatHasEndedTakesNothingFromTheContexts) {
  sketch.rows().process_samples = {{program.now, gpu(), Sketch::kMain, 0, 1524'000},
                                   {program.now, gpu(), 77, 0, 12'288'000}};
  for (int round = 0; round < 5; ++round) sample(1524);
  const MemoryShares shares = run_out(20 * kGiB).shares;
  EXPECT_EQ(shares.other_processes, 0U);
  EXPECT_EQ(shares.contexts, 500 * kMiB);
}

TEST_F(MemoryTest, AGpuThatIsFullFromTheStartBlamesAnotherProcess) {
  sketch.rows().samples.push_back({.stream = gpu(), .memory_used = 15'500'000});
  program.now += kSecond;
  EXPECT_EQ(run_out(kGiB).cause, "other-process");
}

TEST_F(MemoryTest, ARefusalOfFarLessThanTheSamplesLeaveFreeBlamesAnotherProcess) {
  sketch.rows().samples.push_back({.stream = gpu(), .memory_used = 0});
  allocate(kGiB, keeps);
  EXPECT_EQ(run_out(kGiB).shares.other_processes, 14 * kGiB);
}

TEST_F(MemoryTest, AContextThatCameBetweenTwoSamplesCounts) {
  sketch.rows().samples.push_back({.stream = gpu(), .memory_used = 20'000});
  sketch.rows().allocations.push_back({.time = program.now += kMs,
                                       .address = next_address,
                                       .bytes = kGiB,
                                       .stream = gpu(),
                                       .kind = MemoryKind::kDevice});
  allocate(kGiB, keeps);
  sketch.rows().samples.push_back(
      {.time = program.now + kMs, .stream = gpu(), .memory_used = 1'624'000});
  EXPECT_EQ(run_out(20 * kGiB).shares.other(), 600 * kMiB);
}

TEST_F(MemoryTest, ASingleSampleInTheMiddleOfAnAllocationIsNoOtherMemory) {
  sketch.rows().samples.push_back({.stream = gpu(), .memory_used = 20'000});
  for (const std::uint64_t address : {next_address, next_address + kGiB}) {
    sketch.rows().allocations.push_back({.time = program.now += kMs,
                                         .address = address,
                                         .bytes = kGiB,
                                         .stream = gpu(),
                                         .kind = MemoryKind::kDevice});
  }
  for (const Time time : {program.now - 1, program.now + 100 * kMs})
    sketch.rows().samples.push_back({.time = time, .stream = gpu(), .memory_used = 2'648'000});
  allocate(2 * kGiB, keeps);
  EXPECT_EQ(run_out(20 * kGiB).shares.other(), 600 * kMiB);
}

TEST_F(MemoryTest, BuildingTooLargeAModelIsNoLeak) {
  const auto constructor = [this](std::uint32_t number) {
    return sketch.add_frame({.caller = line(number),
                             .function = sketch.string("__init__"),
                             .file = sketch.string("/site-packages/torch/nn/modules/linear.py"),
                             .line = 100});
  };
  const std::array stacks = {constructor(1), constructor(2)};
  for (std::size_t layer = 0; layer < 60; ++layer) {
    allocate(256 * kMiB, stacks[layer % 2]);
    launch(stacks[layer % 2], layer % 2 == 0 ? "uniform" : "fill");
  }
  EXPECT_EQ(run_out(2 * kGiB).cause, "too-large");
}

TEST_F(MemoryTest, AJoinedResultIsBlamedWithoutStepsAndCountsTwiceAtThePeak) {
  Tensor results = allocate(kMiB, keeps);
  run_steps(20, [&](int step) {
    release(std::exchange(results, allocate(256 * kMiB * (step + 1), keeps)));
  });
  sketch.rows().failed_allocations.push_back(
      {.time = program.now, .bytes = 12 * kGiB, .stream = gpu()});
  const Trace trace = trace_of(sketch);
  const Report report = make_report(TraceView(trace, {.ignores_steps = true}));
  EXPECT_THAT(report.failure.value_or(RunFailure()).fix, HasSubstr("torch.cat"));
  const GpuMemory memory = make_report(TraceView(trace)).memory.gpus.at(0);
  EXPECT_NEAR(static_cast<double>(memory.full_at_step.value_or(0)), 32, 1);
}

class SlowRiseTest : public MemoryTest {
 protected:
  SlowRiseTest() {
    std::vector<Tensor> kept;
    run_steps(40, [&](int) { kept.push_back(allocate(kMiB / 2, keeps)); });
    for (const Tensor tensor : kept) release(tensor);
    program.sync();
  }
};

TEST_F(SlowRiseTest, ThatIsFreedAfterGeneratingIsNoLeak) { EXPECT_FALSE(leak()); }

TEST_F(SlowRiseTest, InTrainingIsOneAllTheSame) {
  sketch.add_frame({.caller = forward, .kind = CallFrameKind::kBackward});
  EXPECT_TRUE(leak());
}

TEST_F(MemoryTest, ARetryThatSucceedsIsPricedAndIsNoFailure) {
  run_steps(20, [&](int) {
    program.sync().call("cudaMalloc").sketch.rows().calls.back().result = kOutOfMemoryResult;
    program.call("cudaFree", 2 * kMs).call("cudaFree", 2 * kMs).call("cudaMalloc", kMs);
    launch(keeps);
    program.sync().call("cudaMalloc", kMs);
  });
  const Report report = program.report();
  EXPECT_FALSE(report.failure);
  ASSERT_FALSE(report.findings.empty());
  EXPECT_EQ(report.findings[0].id, "allocator-retries");
  EXPECT_NEAR(static_cast<double>(report.findings[0].step_saving.value_or(0)), 6 * kMs, 0.1 * kMs);
  EXPECT_EQ(std::ranges::count(report.findings, "alloc-in-loop", &Finding::id), 0);
}

TEST_F(MemoryTest, ThePeakIsExactAmongChangesAtOneTime) {
  allocate(kMiB, forward);
  const Tensor brief = allocate(kGiB, keeps);
  program.now -= kUs;
  release(brief);
  const GpuMemory memory = program.report().memory.gpus.at(0);
  EXPECT_EQ(memory.peak.live, kGiB + kMiB);
  EXPECT_EQ(memory.bytes_without_line(), 0U);
}

}  // namespace
}  // namespace warptrace
