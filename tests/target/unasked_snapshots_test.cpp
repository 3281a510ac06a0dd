#include "target/snapshots/unasked_snapshots.h"

#include <gtest/gtest.h>

#include "base/temporary_directory.h"
#include "support/sketch.h"

namespace warptrace {
namespace {

using Saves = std::vector<std::pair<std::uint32_t, std::string_view>>;

// Two processes with steps of 10 ms, on a clock of its own.
class Unasked : public testing::Test {
 protected:
  struct Job : RecordedJob {
    Time now() const override { return time; }
    std::size_t live_process_count() const override { return 2; }
    ThreadDump dump_all_threads() override { return {}; }
    void switch_tracing(bool /*on*/) override {}
    void note_tracing_from(Time /*time*/) override {}
    SnapshotCut cut(const SnapshotPlan& plan) override {
      reason = plan.reason;
      return {};
    }

    Time time = 0;
    std::string_view reason;
  };

  Unasked() {
    request.save_unasked = [this](const UnaskedSnapshot& one) {
      saves.emplace_back(one.number, job.reason);
    };
  }

  // In which those processes work.
  void pass(Time length, std::initializer_list<std::size_t> working) {
    constexpr Time kStep = 10 * kMillisecond;
    for (const Time end = job.time + length; job.time < end; job.time += 10 * kStep) {
      for (const std::size_t process : working) {
        Sketch& sketch = processes[process];
        for (Time at = job.time; at < job.time + 10 * kStep; at += kStep)
          sketch.range("ProfilerStep#1", at, at + kStep).kernel("k", at, at + kStep / 2);
        Batch batch = sketch.batch(false);
        file.write(encoder.encode(batch));
        if (const auto stall = watch.add(file.latest_batch())) unasked.notice(*stall);
      }
      unasked.watch(false);
    }
  }

  const TemporaryDirectory folder;
  RecordRequest request{.keep = 3 * kSecond, .most_unasked = 3};
  RecordingFile file{File(folder.path() + "/run.wtr", File::Mode::kWrite), request.keep};
  Job job;
  StallWatch watch;
  UnaskedSnapshots unasked{request, job, file, watch};
  std::array<Sketch, 2> processes{Sketch(1), Sketch(2)};
  ChunkEncoder encoder;
  Saves saves;
};

TEST_F(Unasked, RanksThatStallTogetherGetOneFile) {
  pass(3 * kSecond, {0, 1});
  pass(kSecond, {});
  pass(3 * kSecond, {0, 1});
  EXPECT_EQ(saves, (Saves{{1, "slow-step"}}));
}

TEST_F(Unasked, NoNumberOfCheckpointsHidesAHang) {
  for (const Time pause : {3, 3, 3, 3, 9}) {
    pass(3 * kSecond, {0});
    pass(pause * kSecond, {});
  }
  pass(3 * kSecond, {0});
  pass(60 * kSecond, {});
  EXPECT_EQ(saves, (Saves{{1, "silence"},
                          {1, "slow-step"},
                          {2, "slow-step"},
                          {3, "silence"},
                          {3, "slow-step"},
                          {3, "silence"}}));
}

TEST_F(Unasked, NorDoesAProcessThatHasFallenIdle) {
  pass(3 * kSecond, {0, 1});
  pass(20 * kSecond, {0});
  pass(20 * kSecond, {});
  EXPECT_EQ(saves, (Saves{{1, "silence"}, {2, "silence"}}));
}

}  // namespace
}  // namespace warptrace
