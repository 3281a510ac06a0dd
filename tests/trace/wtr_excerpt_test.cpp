#include "trace/wtr_excerpt.h"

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

// A chunk per 1000 ns. The GPU is five chunks behind the host, and one range never closes.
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
    ASSERT_TRUE(read_wtr_excerpt(file, {selection.from, selection.to}, builder));
    const Trace part = std::move(builder).finish();
    EXPECT_LT(part.calls.size(), 20U);
    EXPECT_EQ(json_report(make_report(TraceView(part, selection))),
              json_report(make_report(TraceView(whole, selection))));
  }
}

}  // namespace
}  // namespace warptrace
