#include "analysis/job_judgement.h"

#include <gmock/gmock.h>

#include "analysis/collectives/job_sorting.h"

namespace warptrace {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::uint64_t kWorld = 77;

// As in a container, its pid is the same in each run.
RankStanding launcher_in(const std::string& file, std::int32_t rank, Time wall_origin = 0) {
  return {
      .rank = rank, .pid = 1, .file = file, .wall_origin = wall_origin, .life = {0, 9 * kSecond}};
}

RankStanding worker_in(const std::string& file, std::int32_t rank, Time wall_origin = 0) {
  RankStanding worker = launcher_in(file, rank, wall_origin);
  worker.pid = 2;
  worker.communicators[kWorld].rank = rank;
  return worker;
}

RankStanding left_waiting(RankStanding worker, std::uint32_t size) {
  worker.world_size = size;
  worker.pending = PendingCollective{.length = 8 * kSecond, .is_hang = true};
  worker.pending->take_from(
      {.communicator = kWorld, .sequence = 9, .size = size, .kind = CollectiveKind::kAllReduce});
  return worker;
}

std::string hang_among(std::vector<RankStanding> standings) {
  Report report;
  judge_job({}, std::move(standings), report);
  return report.failure ? report.failure->message : "";
}

TEST(JobJudgement, ALaunchersNumberDoesNotSplitTheJob) {
  const std::string hang = hang_among({launcher_in("a", 0), left_waiting(worker_in("a", 0), 4),
                                       left_waiting(worker_in("a", 1), 4), launcher_in("b", 1),
                                       left_waiting(worker_in("b", 2), 4), worker_in("b", 3)});
  EXPECT_THAT(hang, testing::StartsWith("Ranks 0 to 2 waited"));
  EXPECT_THAT(hang, testing::EndsWith(". Rank 3 never called it."));
}

TEST(JobJudgement, ALongerRunWithTheSamePidsHidesNoHang) {
  std::vector<RankStanding> ranks = {left_waiting(worker_in("a0", 0), 2), worker_in("a1", 1)};
  for (const std::int32_t rank : {0, 1})
    ranks.emplace_back(worker_in(rank == 0 ? "b0" : "b1", rank, 60 * kSecond)).life.end *= 2;
  EXPECT_THAT(hang_among(ranks), HasSubstr("Rank 1 never called it"));
  ranks.erase(ranks.begin() + 1);
  EXPECT_THAT(hang_among(ranks), HasSubstr("no trace of rank 1"));
}

TEST(JobJudgement, ALaterSightOfAProcessEndsItsHang) {
  std::vector<RankStanding> ranks = {left_waiting(worker_in("snapshot", 0), 2),
                                     worker_in("run", 0)};
  ranks[1].life.end *= 2;
  EXPECT_EQ(hang_among(ranks), "");
}

TEST(JobJudgement, FilesGoToTheJobThatRanWithThem) {
  const Interval early{0, 10};
  const Interval late{20, 30};
  EXPECT_THAT(number_jobs({{{0}, early}, {{1}, late}, {{0}, late}}), ElementsAre(0, 1, 1));
  EXPECT_THAT(number_jobs({{{0}, early}, {{1}, late}}), ElementsAre(0, 0));
  EXPECT_THAT(number_jobs({{{0}, early}, {{1}, early}, {{0}, early}, {{1}, early}}),
              ElementsAre(0, 0, 1, 1));
}

}  // namespace
}  // namespace warptrace
