#include <gmock/gmock.h>

#include "analysis/report_merger.h"
#include "support/simulated_job.h"
#include "trace/trace_builder.h"

namespace warptrace {
namespace {

using testing::HasSubstr;

using Damaging = std::function<void(int rank, Batch& batch)>;

Report report_on_files(const JobShape& shape, const PlantedFault& fault,
                       const Damaging& damage = {},
                       const std::function<Selection(Time rank)>& select = {}) {
  std::vector<TraceBuilder> files(static_cast<std::size_t>(shape.ranks()));
  SimulatedJob(shape, fault).run([&](int rank, Batch& batch) {
    if (damage) damage(rank, batch);
    files[static_cast<std::size_t>(rank)].add(batch);
  });
  ReportMerger merger({});
  for (std::size_t rank = 0; rank < files.size(); ++rank) {
    merger.add(concat(rank),
               draft_report(TraceView(std::move(files[rank]).finish(),
                                      select ? select(static_cast<Time>(rank)) : Selection())));
  }
  return std::move(merger).finish();
}

Finding finding_in(const Report& report, std::string_view id) {
  const auto found = std::ranges::find(report.findings, id, &Finding::id);
  return found == report.findings.end() ? Finding() : *found;
}

void expect_true_saving(const Finding& finding, const JobShape& shape, const PlantedFault& fault) {
  const auto truth =
      static_cast<double>(SimulatedJob(shape, fault).run() - SimulatedJob(shape, {}).run());
  EXPECT_NEAR(static_cast<double>(finding.step_saving.value_or(0)), truth, truth / 10)
      << finding.message;
}

class ParallelJob : public testing::TestWithParam<JobShape> {
 protected:
  static JobShape shape_with(std::uint32_t seed) {
    JobShape shape = GetParam();
    shape.seed = seed;
    shape.clock_error = seed % 2 == 0 ? 3 * kMillisecond : 2 * kSecond;
    return shape;
  }
};

TEST_P(ParallelJob, ThePlantedRankIsFoundWithItsCost) {
  for (std::uint32_t seed = 1; seed <= 6; ++seed) {
    const JobShape shape = shape_with(seed);
    std::mt19937 chance(seed);
    PlantedFault fault{.ranks = {std::uniform_int_distribution(0, shape.ranks() - 1)(chance)}};
    const double size = std::uniform_real_distribution(0.25, 0.8)(chance);
    if (seed <= 3) {
      fault.slowdown += size;
    } else {
      fault.pause =
          static_cast<Time>(2 * size * static_cast<double>(SimulatedJob(shape, {}).run()));
    }
    SCOPED_TRACE(concat("seed ", seed, ", rank ", fault.ranks[0]));
    const Report report = report_on_files(shape, fault);
    const Finding late = finding_in(report, "straggler");
    EXPECT_EQ(late.evidence.rank, fault.ranks[0]);
    EXPECT_THAT(late.message, HasSubstr(seed <= 3 ? "most of all backward" : "runs no kernel"));
    EXPECT_EQ(report.slowest_rank.value_or(SlowestRank{kUnknown}).rank, fault.ranks[0]);
    EXPECT_EQ(finding_in(report, "host-gaps").id, "");
    expect_true_saving(late, shape, fault);
  }
}

TEST_P(ParallelJob, EvenRanksHaveNoStraggler) {
  for (const std::uint32_t seed : {1U, 2U})
    EXPECT_EQ(finding_in(report_on_files(shape_with(seed), {}), "straggler").message, "");
}

INSTANTIATE_TEST_SUITE_P(
    Shapes, ParallelJob,
    testing::Values(JobShape{.data = 2}, JobShape{.data = 8},
                    JobShape{.data = 8, .names_waits = false},
                    JobShape{.data = 4, .gradient_transfer = 2 * kMillisecond},
                    JobShape{.data = 4, .names_calls = false},
                    JobShape{.data = 2,
                             .gradient_transfer = kMillisecond,
                             .names_calls = false,
                             .names_waits = false},
                    JobShape{.data = 4, .tensor = 2, .are_replicas = true}, JobShape{.tensor = 4},
                    JobShape{.tensor = 4, .names_calls = false},
                    JobShape{.pipeline = 2, .layers = 2}, JobShape{.pipeline = 4, .layers = 2},
                    JobShape{.data = 2, .pipeline = 2, .tensor = 2, .layers = 2}));

TEST(SimulatedJobs, OneFileOfAllRanksSaysTheSame) {
  const JobShape shape{.data = 2, .tensor = 2, .clock_error = 5 * kMillisecond};
  const PlantedFault fault{.ranks = {2}, .slowdown = 1.5};
  TraceBuilder all;
  SimulatedJob(shape, fault).run([&](int /*rank*/, Batch& batch) { all.add(batch); });
  const Finding joined = make_report(TraceView(std::move(all).finish())).findings.at(0);
  const Finding apart = report_on_files(shape, fault).findings.at(0);
  EXPECT_EQ(std::tie(joined.message, joined.saving, joined.evidence.worst),
            std::tie(apart.message, apart.saving, apart.evidence.worst));
}

TEST(SimulatedJobs, RanksThatAreLateTogetherAreNamedTogether) {
  const JobShape shape{.data = 4, .tensor = 2, .clock_error = kMillisecond};
  const PlantedFault fault{.ranks = {4, 5}, .slowdown = 1.4};
  const Finding finding = finding_in(report_on_files(shape, fault), "straggler");
  EXPECT_THAT(finding.message, testing::StartsWith("Ranks 4 and 5 come last"));
  expect_true_saving(finding, shape, fault);
}

TEST(SimulatedJobs, ARankThatIsLessLateLimitsTheSaving) {
  const JobShape shape{.data = 8};
  const Finding finding = finding_in(
      report_on_files(shape, {.ranks = {2, 5}, .pause = 10 * kMillisecond, .is_graded = true}),
      "straggler");
  EXPECT_EQ(finding.evidence.rank, 2);
  EXPECT_NEAR(static_cast<double>(finding.step_saving.value_or(0)), 5.5e6, 0.3e6);
}

TEST(SimulatedJobs, ALostRecordLeavesTheRestMatched) {
  const JobShape shape{.data = 4, .clock_error = kSecond, .names_calls = false};
  const PlantedFault fault{.ranks = {3}, .pause = 5 * kMillisecond};
  for (const int loser : {0, 3}) {
    const Report report = report_on_files(shape, fault, [loser](int rank, Batch& batch) {
      const auto middle = batch.operations.begin() + std::ssize(batch.operations) / 2;
      if (rank == loser) {
        batch.operations.erase(
            std::find_if(middle, batch.operations.end(), [&batch](const Operation& one) {
              return batch.strings[batch.works[one.work].name].starts_with("nccl");
            }));
      }
    });
    EXPECT_EQ(finding_in(report, "straggler").evidence.rank, 3);
    expect_true_saving(finding_in(report, "straggler"), shape, fault);
  }
}

TEST(SimulatedJobs, ACutFileDoesNotShortenTheOthers) {
  for (const int cut : {1, 3}) {
    const Report report = report_on_files(
        {.data = 4}, {.ranks = {3}, .slowdown = 1.5}, [cut](int rank, Batch& batch) {
          if (rank == cut) batch.operations.resize(batch.operations.size() * 2 / 5);
          if (rank == cut) batch.ranges.resize(batch.ranges.size() * 2 / 5);
        });
    EXPECT_EQ(finding_in(report, "straggler").evidence.rank, 3);
    EXPECT_EQ(std::ranges::count(report.warnings, "short-ranks", &Warning::id), cut == 1 ? 1 : 0);
    EXPECT_GE(report.loop.value_or(LoopSummary()).steps.count, 20U);
  }
}

TEST(SimulatedJobs, ALatenessThatMovesBlamesNoRank) {
  for (const int ranks : {2, 8}) {
    const JobShape shape{.data = ranks, .steps = 60, .clock_error = kMillisecond};
    const PlantedFault fault{.pause = 4 * kMillisecond};
    const Finding finding = finding_in(report_on_files(shape, fault), "straggler");
    EXPECT_THAT(finding.message, HasSubstr("changes from step to step"));
    EXPECT_FALSE(finding.evidence.rank);
    expect_true_saving(finding, shape, fault);
  }
}

TEST(SimulatedJobs, WhatAllRanksLoseIsNoLateness) {
  const JobShape shape{.data = 4};
  const PlantedFault fault{.ranks = {0, 1, 2, 3}, .pause = 4 * kMillisecond};
  const Report report = report_on_files(shape, fault);
  EXPECT_EQ(finding_in(report, "straggler").message, "");
  expect_true_saving(finding_in(report, "host-gaps"), shape, fault);
}

TEST(SimulatedJobs, ClocksAreCorrectedToMicroseconds) {
  const JobShape shape{.data = 2, .pipeline = 2, .clock_error = kSecond};
  std::vector<Time> origins(4);
  SimulatedJob(shape, {}).run([&](int rank, Batch& batch) {
    if (!batch.identities.empty())
      origins[static_cast<std::size_t>(rank)] = batch.identities[0].wall_origin;
  });
  const Report report = report_on_files(shape, {});
  ASSERT_EQ(report.ranks.size(), 4U);
  for (std::size_t rank = 0; rank < origins.size(); ++rank)
    EXPECT_LE(std::abs(report.ranks[rank].clock_correction.value_or(kForever) -
                       (origins[0] - origins[rank])),
              5 * kMicrosecond);
}

TEST(SimulatedJobs, WaitingIsNoTransfer) {
  const JobShape shape{.data = 4, .gradient_transfer = 2 * kMillisecond, .clock_error = kSecond};
  const PlantedFault fault{.ranks = {1}, .pause = 20 * kMillisecond};
  const Report report = report_on_files(shape, fault);
  const CollectiveTotal& row = report.judged_work().collectives.at(0);
  EXPECT_NEAR(row.bus_bytes_per_second().value_or(0), 1.5 * (25 << 20) / 2e-3, 2e8);
  JobShape hidden = shape;
  hidden.gradient_transfer = 0;
  const auto truth =
      static_cast<double>(SimulatedJob(shape, fault).run() - SimulatedJob(hidden, fault).run());
  const Finding exposed = finding_in(report, "exposed-communication");
  EXPECT_NEAR(static_cast<double>(exposed.step_saving.value_or(0)), truth, truth / 10);
  EXPECT_THAT(exposed.fix, HasSubstr("bucket_cap_mb"));
}

TEST(SimulatedJobs, TheFixFitsTensorParallelism) {
  EXPECT_THAT(finding_in(report_on_files({.tensor = 2}, {}), "exposed-communication").fix,
              HasSubstr("tensor parallelism"));
}

TEST(SimulatedJobs, TheFixFitsParametersThatAreNotPrefetched) {
  const Report report = report_on_files({.tensor = 2}, {}, [](int /*rank*/, Batch& batch) {
    for (CollectiveCall& call : batch.collective_calls) call.kind = CollectiveKind::kAllGather;
  });
  EXPECT_THAT(finding_in(report, "exposed-communication").fix, HasSubstr("Prefetch"));
}

TEST(SimulatedJobs, ACollectiveThatAWindowCutsSaysNothingOfTheOthers) {
  const JobShape shape{.tensor = 2};
  const Finding whole = finding_in(report_on_files(shape, {}), "exposed-communication");
  const auto truth = static_cast<double>(whole.step_saving.value_or(0));
  ASSERT_GT(truth, 0);
  for (Time end = 100 * kMillisecond; end < 102 * kMillisecond; end += 50 * kMicrosecond) {
    const Report report = report_on_files(
        shape, {}, {}, [end](Time rank) { return Selection{.to = end + rank * kMillisecond}; });
    const Finding cut = finding_in(report, "exposed-communication");
    EXPECT_NEAR(static_cast<double>(cut.step_saving.value_or(0)), truth, truth / 10) << end;
    EXPECT_THAT(cut.message, testing::Not(HasSubstr("Not all ranks")));
  }
}

TEST(SimulatedJobs, WindowsThatSkewedClocksCutApartAreStillMatched) {
  const PlantedFault fault{.ranks = {1}, .pause = 5 * kMillisecond};
  for (std::uint32_t seed = 1; seed <= 6; ++seed) {
    const JobShape shape{
        .tensor = 2, .seed = seed, .clock_error = 20 * kMillisecond, .names_calls = false};
    const Report report = report_on_files(shape, fault, {}, [](Time rank) {
      return Selection{.from = (50 + 4 * rank) * kMillisecond,
                       .to = (250 + 4 * rank) * kMillisecond};
    });
    ASSERT_EQ(report.ranks.size(), 2U) << seed;
    EXPECT_LE(std::abs(report.ranks[1].clock_correction.value_or(kForever) -
                       report_on_files(shape, fault).ranks.at(1).clock_correction.value_or(0)),
              5 * kMicrosecond)
        << seed;
    expect_true_saving(finding_in(report, "straggler"), shape, fault);
  }
}

TEST(SimulatedJobs, WithoutTheLateRankAJobIsNotHealthy) {
  const Report report =
      report_on_files({.tensor = 4, .activation_transfer = 5 * kMicrosecond},
                      {.ranks = {1}, .pause = 3 * kMillisecond}, [](int rank, Batch& batch) {
                        if (rank == 1) batch.clear();
                      });
  EXPECT_THAT(report.verdict.message, HasSubstr("Open all the ranks' traces"));
}

TEST(SimulatedJobs, AMissingRankIsNamedAndTheRestJudged) {
  const Report report =
      report_on_files({.data = 6}, {.ranks = {4}, .slowdown = 1.5}, [](int rank, Batch& batch) {
        if (rank == 2) batch.clear();
      });
  EXPECT_EQ(finding_in(report, "straggler").evidence.rank, 4);
  const auto warning = std::ranges::find(report.warnings, "missing-ranks", &Warning::id);
  ASSERT_NE(warning, report.warnings.end());
  EXPECT_THAT(warning->message, HasSubstr("of rank 2 here"));
}

}  // namespace
}  // namespace warptrace
