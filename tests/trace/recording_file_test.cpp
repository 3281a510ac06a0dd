#include "trace/recording_file.h"

#include <gtest/gtest.h>

#include "analysis/report.h"
#include "base/temporary_directory.h"
#include "support/long_run.h"
#include "trace/wtr_reader.h"

namespace warptrace {
namespace {

TEST(RecordingFile, KeepsTheLastStretchWithItsGraphsAndItsMemory) {
  constexpr Time kKept = 250 * LongRun::kStep;
  const TemporaryDirectory folder;
  const LongRun run{.steps = 3000};
  run.write(folder.path() + "/all.wtr");
  RecordingFile file(File(folder.path() + "/end.wtr", File::Mode::kWrite), kKept);
  run.write(file);
  const std::string all = read_file(folder.path() + "/all.wtr");
  EXPECT_LT(file.size(), all.size() / 3) << "it is trimmed while it runs";
  file.close();

  const Trace end = read_wtr(read_file(file.path()));
  EXPECT_EQ(end.traced.start, file.last_work() - kKept);
  const Report kept = make_report(TraceView(end));
  const Report expected = make_report(TraceView(read_wtr(all), {.from = end.traced.start}));
  const auto figures = [](const Report& report) {
    const RangeTotal& captured = *std::ranges::find(report.ranges, "captured", &RangeTotal::name);
    return std::tuple(report.devices.at(0).kernels, report.devices.at(0).busy, captured.gpu_time,
                      report.memory.gpus.at(0).peak.live,
                      report.memory.gpus.at(0).owners.at(0).bytes(), report.lines.size(),
                      report.complete, report.warnings.size());
  };
  EXPECT_EQ(figures(kept), figures(expected));
}

TEST(RecordingFile, StaysLevelWhenWorkComesInRareBursts) {
  const TemporaryDirectory folder;
  RecordingFile file(File(folder.path() + "/run.wtr", File::Mode::kWrite), kSecond);
  Sketch sketch;
  ChunkEncoder encoder;
  for (Time burst = 1; burst <= 200; ++burst) {
    Batch batch = sketch.kernel("k", 3 * kSecond * burst, 3 * kSecond * burst + 1000).batch(false);
    file.write(encoder.encode(batch));
    file.add_keyframes();
  }
  EXPECT_LT(read_wtr(read_file(file.path())).operations.size(), 10U);
}

TEST(KeptStretch, CountsBackFromTheLastWorkForAnHour) {
  KeptStretch stretch(10 * kSecond);
  stretch.add(Sketch().kernel("last", 0, 100 * kSecond).batch());
  EXPECT_EQ(stretch.start(500 * kSecond), 90 * kSecond);
  EXPECT_EQ(stretch.start(5000 * kSecond), 1390 * kSecond);
}

}  // namespace
}  // namespace warptrace
