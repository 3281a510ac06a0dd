#include "loader/piece_reader.h"

#include <gtest/gtest.h>

#include "base/temporary_directory.h"
#include "loader/loader.h"
#include "support/long_run.h"

namespace warptrace {
namespace {

template <class Row, class Figures>
auto by_key(const std::vector<Row>& rows, Figures figures) {
  std::map<std::string, decltype(figures(rows[0]))> table;
  for (const Row& row : rows) table.emplace(row.key(), figures(row));
  return table;
}

void expect_equal_totals(const Report& pieces, const Report& whole) {
  const auto of_kernel = [](const KernelTotal& row) {
    return std::tuple(row.count, row.total, row.shortest, row.longest, row.histogram);
  };
  const auto of_call = [](const CallTotal& row) { return std::tuple(row.count, row.total); };
  const auto of_range = [](const RangeTotal& row) {
    return std::tuple(row.count, row.host_time, row.kernels, row.gpu_time, row.processes);
  };
  const auto of_line = [](const LineTotal& row) {
    return std::tuple(row.gpu_time, row.operations, row.idle_time);
  };
  EXPECT_EQ(by_key(pieces.kernels, of_kernel), by_key(whole.kernels, of_kernel));
  EXPECT_EQ(by_key(pieces.calls, of_call), by_key(whole.calls, of_call));
  EXPECT_EQ(by_key(pieces.ranges, of_range), by_key(whole.ranges, of_range));
  EXPECT_EQ(by_key(pieces.lines, of_line), by_key(whole.lines, of_line));
  const auto of_gpu = [](const Report& report) {
    const DeviceSummary& gpu = report.devices.at(0);
    const GpuMemory& memory = report.memory.gpus.at(0);
    return std::tuple(gpu.kernels, gpu.span.start, gpu.span.end, gpu.busy, gpu.kernel_sum,
                      gpu.time_at_concurrency, gpu.idle, gpu.stream_count, gpu.streams.at(0).busy,
                      gpu.peak_memory, memory.peak.live, memory.end.live);
  };
  EXPECT_EQ(of_gpu(pieces), of_gpu(whole));
}

class Pieces : public testing::TestWithParam<LongRun> {
 protected:
  Pieces() { GetParam().write(path); }

  Report report(std::uint64_t limit, const Selection& selection = {}) const {
    return Loader({{.bytes = limit}}).report({.paths = {path}}, selection);
  }

  const TemporaryDirectory folder;
  const std::string path = folder.path() + "/run.wtr";
};

TEST_P(Pieces, AddUpToTheWhole) {
  const Report whole = report(1 << 30);
  ASSERT_EQ(whole.pieces, 1U);
  for (const std::uint64_t limit : {600'000U, 900'000U, 2'000'000U}) {
    const Report pieces = report(limit);
    EXPECT_GT(pieces.pieces, 1U);
    expect_equal_totals(pieces, whole);
    const auto of_steps = [](const Report& one) {
      const StepSummary steps = one.loop.value_or(LoopSummary()).steps;
      return std::tuple(steps.count, steps.median, steps.span.start, steps.span.end);
    };
    EXPECT_EQ(of_steps(pieces), of_steps(whole));
    EXPECT_TRUE(pieces.complete);
  }
}

TEST_P(Pieces, OfASelectionToo) {
  for (const Selection& selection :
       {Selection{.from = 17 * LongRun::kStep + 5000, .to = 380 * LongRun::kStep + 5000},
        Selection{.ignores_steps = true}})
    expect_equal_totals(report(700'000, selection), report(1 << 30, selection));
}

TEST_P(Pieces, KnowThatARangeLeavesWorkOut) {
  const Report pieces = report(700'000, {.range = "captured"});
  EXPECT_EQ(pieces.devices.at(0).kernels, GetParam().steps - 2);
  EXPECT_TRUE(pieces.omits_work);
  EXPECT_THROW(report(700'000, {.range = "none"}), UnknownRange);
}

TEST_P(Pieces, KeepTheirStepsInARunThatIsMostlyIdle) {
  Sketch early(2);
  early.rows().identities[0].wall_origin = LongRun::kWallOrigin - 100 * kSecond;
  Batch batch = early.kernel("set-up", 0, 1000).batch();
  File(path, File::Mode::kAppend).write(ChunkEncoder().encode(batch));
  EXPECT_GT(report(700'000).loop.value_or(LoopSummary()).steps.count, 390U);
}

TEST_P(Pieces, AreReadOnAMachineWithAnyAmountOfMemory) {
  const Report one =
      PieceReader(path, {.bytes = std::uint64_t{1} << 42}).report({}, Depth::kCauses, {});
  EXPECT_EQ(one.pieces, 1U);
  expect_equal_totals(one, report(1 << 30));
}

TEST_P(Pieces, AreRefusedWhereNoneFits) { EXPECT_THROW(report(10'000), OverMemoryLimit); }

INSTANTIATE_TEST_SUITE_P(Runs, Pieces,
                         testing::Values(LongRun{}, LongRun{.keyframe_period = 0},
                                         LongRun{.first_id = UINT32_MAX - 200 * LongRun::kLaunches +
                                                             1}));

}  // namespace
}  // namespace warptrace
