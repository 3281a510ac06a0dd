#include "trace/indexed/indexed_recording.h"

#include <gtest/gtest.h>

#include "base/temporary_directory.h"
#include "export/wtr_exporter.h"
#include "formats/imported_process.h"
#include "report/json_report.h"
#include "support/long_run.h"
#include "trace/trace_builder.h"
#include "trace/wtr_reader.h"

namespace warptrace {
namespace {

class Windows : public testing::TestWithParam<LongRun> {
 protected:
  Windows() { GetParam().write(path); }

  Trace whole() const {
    File file(path, File::Mode::kRead);
    return read_wtr(file);
  }

  void expect_windows_equal_the_whole() const {
    const Trace all = whole();
    IndexedRecording recording(File(path, File::Mode::kRead));
    for (const Time step : {0, 250, 20, 370}) {
      const Selection selection{.from = step * LongRun::kStep + 123,
                                .to = (step + 12) * LongRun::kStep};
      TraceBuilder builder;
      recording.read({selection.from, selection.to}, builder);
      const Trace part = std::move(builder).finish({selection.from, selection.to});
      EXPECT_LT(part.calls.size(), all.calls.size() / 10);
      EXPECT_LT(part.tensor_allocations.size(), all.tensor_allocations.size() / 5);
      EXPECT_EQ(json_report(make_report(TraceView(part, selection), Depth::kFigures)),
                json_report(make_report(TraceView(all, selection), Depth::kFigures)))
          << "from step " << step;
    }
  }

  const TemporaryDirectory folder;
  const std::string path = folder.path() + "/run.wtr";
};

TEST_P(Windows, SkipMostChunksAndChangeNoFigure) { expect_windows_equal_the_whole(); }

TEST_P(Windows, OfACutFileToo) {
  File file(path, File::Mode::kUpdate);
  file.truncate(file.size() - 700);
  EXPECT_TRUE(whole().damage.cut);
  expect_windows_equal_the_whole();
}

TEST_P(Windows, OfADamagedFileSaySo) {
  File file(path, File::Mode::kUpdate);
  file.seek(file.size() / 2);
  file.write(std::string(1500, 'x'));
  TraceBuilder builder;
  IndexedRecording(File(path, File::Mode::kRead)).read({0, 5 * LongRun::kStep}, builder);
  const Trace part = std::move(builder).finish();
  EXPECT_GT(part.damage.damaged_chunks, 0U);
  EXPECT_FALSE(part.operations.empty());
}

TEST(ConvertedTrace, KeepsAWindowsEventRecordsAndNoOthers) {
  const TemporaryDirectory folder;
  const std::string path = folder.path() + "/run.wtr";
  OutputFile out(path, OutputKind::kRecording);
  WtrExporter exporter(out);
  ImportedProcess process(exporter);
  for (std::uint32_t id = 1; id <= 100; ++id) {
    const Time start = id * kMillisecond;
    process.add(Call{start, start + 1, id, process.thread(1), process.string("cudaEventRecord")});
    process.add(EventRecord{.correlation = id, .event = 3}, {.id = 7});
  }
  process.add(Allocation{.time = kMillisecond, .address = 1, .bytes = 1}, {.id = 7});
  process.close_events();
  process.finish({.pid = 1}, "a test");
  exporter.finish();
  out.commit();

  IndexedRecording recording(File(path, File::Mode::kRead));
  for (const Time from : {50 * kMillisecond, 20 * kMillisecond}) {
    TraceBuilder builder;
    recording.read({from, from + 10 * kMillisecond}, builder);
    const Trace part = std::move(builder).finish();
    ASSERT_EQ(part.event_records.size(), 10U);
    EXPECT_EQ(part.event_records[0].correlation, part.calls[0].correlation);
  }
}

INSTANTIATE_TEST_SUITE_P(Runs, Windows,
                         testing::Values(LongRun{}, LongRun{.keyframe_period = 0},
                                         LongRun{.first_id = UINT32_MAX -
                                                             255 * LongRun::kLaunches}));

}  // namespace
}  // namespace warptrace
