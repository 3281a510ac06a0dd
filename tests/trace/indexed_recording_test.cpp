#include "trace/indexed/indexed_recording.h"

#include <gtest/gtest.h>

#include "analysis/report.h"
#include "base/temporary_directory.h"
#include "report/json_report.h"
#include "support/sketch.h"
#include "trace/chunk.h"
#include "trace/wtr_reader.h"
#include "trace/wtr_writer.h"

namespace warptrace {
namespace {

// A chunk per 1000 ns. The GPU is five chunks behind the host, and one range never closes. Of three
// tensors, one is freed at once, one in the next chunk, and one never.
void write_lagging_run(const std::string& path) {
  constexpr std::uint32_t kChunks = 100;
  WtrWriter writer(File(path, File::Mode::kWrite));
  ChunkEncoder encoder;
  Sketch sketch;
  for (std::uint32_t id = 1; id <= kChunks; ++id) {
    const Time now = Time{1000} * id;
    sketch.range(id % 2 == 0 ? "even" : "odd", now, now + 50)
        .call("cudaLaunchKernel", now + 10, now + 20, id);
    if (id > 5) sketch.kernel("late", now + 100, now + 900, 1, id - 5);
    sketch.rows().open_ranges.push_back(
        {0, now, sketch.thread(Sketch::kMain), sketch.string("all")});
    if (id == 1) sketch.add_frame({.file = sketch.string("train.py"), .line = 7});
    const Index gpu = sketch.stream({.device = 0, .id = kNone});
    sketch.rows().allocator_totals.push_back({now, id == 1 ? 0 : 10 * id + 90, 5000, gpu});
    Time time = now;
    for (const auto& [address, bytes] : {std::pair<std::uint32_t, int>(1, 1000),
                                         {2, id == 1 ? 0 : -100},
                                         {2, 100},
                                         {id + 2, 10},
                                         {1, -1000}})
      sketch.rows().tensor_allocations.push_back(
          {++time, address, bytes, gpu, sketch.thread(Sketch::kMain), 1});
    Batch batch = sketch.batch(id == kChunks);
    writer.write(encoder.encode(batch));
  }
}

TEST(WtrExcerpt, SkipsMostChunksAndChangesNoFigure) {
  const TemporaryDirectory folder;
  const std::string path = folder.path() + "/run.wtr";
  write_lagging_run(path);
  for (const Time from : {0, 50'500, 98'000}) {
    const Selection selection{.from = from, .to = from + 7000};
    File file(path, File::Mode::kRead);
    const Trace whole = read_wtr(file);
    TraceBuilder builder;
    IndexedRecording(File(path, File::Mode::kRead)).read({selection.from, selection.to}, builder);
    const Trace part = std::move(builder).finish({selection.from, selection.to});
    EXPECT_LT(part.calls.size(), 20U);
    EXPECT_LT(part.tensor_allocations.size(), 350U);
    EXPECT_EQ(json_report(make_report(TraceView(part, selection))),
              json_report(make_report(TraceView(whole, selection))));
  }
}

}  // namespace
}  // namespace warptrace
