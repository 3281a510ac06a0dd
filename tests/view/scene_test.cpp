#include "view/scene.h"

#include <gmock/gmock.h>

#include <random>

#include "base/text.h"
#include "support/sketch.h"
#include "view/details.h"
#include "view/html_report.h"
#include "view/search.h"

namespace warptrace {
namespace {

using testing::ElementsAre;

// A line for each lane of that kind of track.
std::vector<std::string> lanes_of(const Scene& scene, TrackKind kind) {
  std::vector<std::string> lines;
  for (Index id = 0; id < scene.lane_count(); ++id) {
    if (scene.track_of(id).kind != kind) continue;
    std::vector<std::string> parts;
    for (Index index = 0; index < scene.lane(id).size(); ++index) {
      const Slice slice = scene.lane(id).at(index);
      const auto tag = static_cast<LabelId>(slice.tag);
      parts.push_back(
          concat(scene.track_of(id).is_plot() ? concat(tag) : concat(scene.labels[tag].text), " ",
                 slice.start, "-", slice.end));
    }
    lines.push_back(join(parts, ", "));
  }
  return lines;
}

Trace crowd(int kernels) {
  std::mt19937 random(1);
  Sketch sketch;
  for (int id = 1; id <= kernels; ++id) {
    const auto start = static_cast<Time>(random() % 3000) * 10;
    sketch.kernel(concat("Name", random() % 50, "."), start,
                  start + static_cast<Time>(random() % 90),
                  static_cast<std::uint32_t>(random() % 3));
  }
  return trace_of(sketch);
}

TEST(Scene, OverlappingWorkOfOneStreamIsAllVisible) {
  Sketch sketch;
  const Trace trace = trace_of(sketch.kernel("a", 0, 10).kernel("b", 5, 20).kernel("c", 10, 12));
  const Scene scene(trace);
  EXPECT_THAT(lanes_of(scene, TrackKind::kStream), ElementsAre("a 0-10, c 10-12", "b 5-20"));
  EXPECT_THAT(lanes_of(scene, TrackKind::kConcurrency),
              ElementsAre("1 0-5, 2 5-10, 2 10-12, 1 12-20"));
}

TEST(Scene, RangesAreProjectedWithTheirDepthAndTheirHelperThreads) {
  Sketch sketch;
  sketch.range("inner", 0, 4).range("step", 0, 10).range("empty", 20, 30);
  sketch.call("cudaLaunchKernel", 1, 2, 1).kernel("a", 100, 110, 1, 1);
  sketch.call("cudaLaunchKernel", 6, 7, 2, Sketch::kMain + 1).kernel("b", 120, 130, 1, 2);
  const Trace trace = trace_of(sketch);
  const Scene scene(trace);
  EXPECT_THAT(lanes_of(scene, TrackKind::kProjection),
              ElementsAre("step 100-130", "inner 100-110"));
  EXPECT_THAT(lanes_of(scene, TrackKind::kRanges),
              ElementsAre("step 0-10, empty 20-30", "inner 0-4"));
}

TEST(Scene, GraphLaunchesAreGrouped) {
  Sketch sketch;
  sketch.call("cudaGraphLaunch", 0, 1, 1).kernel("a", 10, 20, 1, 1).kernel("b", 15, 40, 2, 1);
  sketch.call("cudaGraphLaunch", 2, 3, 2).kernel("a", 50, 60, 1, 2);
  const Trace trace = trace_of(sketch);
  EXPECT_THAT(lanes_of(Scene(trace), TrackKind::kGraphs),
              ElementsAre("graph launch 10-40, graph launch 50-60"));
}

TEST(Scene, AGapHasItsCauseAndAKernelItsBlocker) {
  Sketch sketch;
  sketch.call("cudaLaunchKernel", 0, 1, 1).kernel("a", 10, 20, 1, 1);
  sketch.call("cudaLaunchKernel", 2, 3, 2).kernel("b", 20, 30, 1, 2).call("cudaMalloc", 30, 90, 3);
  const Trace trace =
      trace_of(sketch.call("cudaLaunchKernel", 91, 92, 4).kernel("c", 95, 99, 1, 4));
  const Timeline timeline(trace);
  Scene scene(trace);
  scene.add_idle_gaps(timeline.idle);
  EXPECT_THAT(lanes_of(scene, TrackKind::kIdle), ElementsAre("allocation 30-95"));

  std::vector<std::string> links;
  const Details details =
      Inspector(scene, &timeline).inspect(scene.place_of_operation(1).value_or(Place{}));
  for (const Details::Link& link : details.links)
    links.push_back(concat(link.role, " ", scene.lane(link.place.lane).at(link.place.index).start));
  EXPECT_THAT(links, ElementsAre("launched by 2", "waited in its stream for 10"));
}

TEST(Search, VisitsEveryMatchOnceInEitherDirection) {
  const Trace trace = crowd(3000);
  const Scene scene(trace);
  std::vector<Position> expected;
  for (Index row = 0; row < trace.operations.size(); ++row) {
    if (trace.text(trace.work_of(trace.operations[row]).name) != "Name7.") continue;
    const Place place = scene.place_of_operation(row).value_or(Place{});
    expected.push_back({trace.operations[row].start, place.lane, place.index});
  }
  std::ranges::sort(expected);
  const Search search(scene, "nAME7.");
  ASSERT_EQ(search.count(), expected.size());
  for (std::size_t index = 0; index < expected.size(); ++index) {
    const Position following = expected[(index + 1) % expected.size()];
    EXPECT_EQ(search.next(expected[index], false), following);
    EXPECT_EQ(search.next(following, true), expected[index]);
  }
  EXPECT_FALSE(Search(scene, "absent").next({}, false));
}

TEST(HtmlReport, GetsCoarserUntilItFits) {
  Trace trace = crowd(10'000);
  const Report report = make_report(trace, {});
  const std::size_t whole = html_report(trace, report, "").size();
  EXPECT_LT(html_report(trace, report, "", {.slices = 500}).size(), whole / 2);
  EXPECT_LE(html_report(trace, report, "", {.bytes = whole / 2}).size(), whole / 2);
}

}  // namespace
}  // namespace warptrace
