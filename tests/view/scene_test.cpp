#include "view/scene.h"

#include <gmock/gmock.h>

#include <random>

#include "base/text.h"
#include "support/sketch.h"
#include "view/details.h"
#include "view/exact_windows.h"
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
  const TraceView view(trace_of(sketch.kernel("a", 0, 10).kernel("b", 5, 20).kernel("c", 10, 12)));
  const Scene scene(view);
  EXPECT_THAT(lanes_of(scene, TrackKind::kStream), ElementsAre("a 0-10, c 10-12", "b 5-20"));
  EXPECT_THAT(lanes_of(scene, TrackKind::kConcurrency),
              ElementsAre("1 0-5, 2 5-10, 2 10-12, 1 12-20"));
}

TEST(Scene, RangesAreProjectedWithTheirDepthAndTheirHelperThreads) {
  Sketch sketch;
  sketch.range("inner", 0, 4).range("step", 0, 10).range("empty", 20, 30);
  sketch.call("cudaLaunchKernel", 1, 2, 1).kernel("a", 100, 110, 1, 1);
  sketch.call("cudaLaunchKernel", 6, 7, 2, Sketch::kMain + 1).kernel("b", 120, 130, 1, 2);
  const TraceView view(trace_of(sketch));
  const Scene scene(view);
  EXPECT_THAT(lanes_of(scene, TrackKind::kProjection),
              ElementsAre("step 100-130", "inner 100-110"));
  EXPECT_THAT(lanes_of(scene, TrackKind::kRanges),
              ElementsAre("step 0-10, empty 20-30", "inner 0-4"));
}

TEST(Scene, AStartEndRangeHoldsTheWorkOfEveryThread) {
  Sketch sketch;
  sketch.range("job", 0, 10, Sketch::kMain + 1, RangeKind::kProcess);
  sketch.call("cudaLaunchKernel", 1, 2, 1, Sketch::kMain + 2).kernel("a", 100, 110, 1, 1);
  const TraceView view(trace_of(sketch));
  EXPECT_THAT(lanes_of(Scene(view), TrackKind::kProjection), ElementsAre("job 100-110"));
}

TEST(Scene, ARangeOfAGraphCaptureIsProjectedOnEachReplay) {
  Sketch sketch;
  sketch.call("cudaStreamBeginCapture", 0, 1, 1).range("layer", 2, 8);
  sketch.rows().graph_nodes.push_back({.time = 5, .id = 7, .thread = sketch.thread(Sketch::kMain)});
  for (const std::uint32_t replay : {100U, 200U}) {
    sketch.range("step", replay, replay + 5)
        .call("cudaGraphLaunch", replay + 1, replay + 2, replay);
    sketch.operation({.graph_node = 7}, replay + 10, replay + 20, 1, replay);
    sketch.operation({.graph_node = 8}, replay + 20, replay + 30, 1, replay);
  }
  const TraceView view(trace_of(sketch));
  EXPECT_THAT(lanes_of(Scene(view), TrackKind::kProjection),
              ElementsAre("step 110-130, step 210-230", "layer 110-120, layer 210-220"));
}

TEST(Scene, DrawsOnlyTheSelectedWorkAndNoGapWhereWorkIsLeftOut) {
  Sketch sketch;
  for (const std::uint32_t id : {10U, 20U, 30U}) {
    sketch.range(id == 20 ? "other" : "mine", id, id + 3)
        .call("cudaLaunchKernel", id + 1, id + 2, id);
    sketch.kernel("k", id + 4, id + 9, 1, id);
  }
  const TraceView view(trace_of(sketch), {.range = "mine"});
  Scene scene(view);
  scene.complete();
  EXPECT_THAT(lanes_of(scene, TrackKind::kStream), ElementsAre("k 14-19, k 34-39"));
  EXPECT_THAT(lanes_of(scene, TrackKind::kIdle), ElementsAre(""));
}

TEST(Scene, GraphLaunchesAreGrouped) {
  Sketch sketch;
  sketch.call("cudaGraphLaunch", 0, 1, 1).kernel("a", 10, 20, 1, 1).kernel("b", 15, 40, 2, 1);
  sketch.call("cudaGraphLaunch", 2, 3, 2).kernel("a", 50, 60, 1, 2);
  const TraceView view(trace_of(sketch));
  EXPECT_THAT(lanes_of(Scene(view), TrackKind::kGraphs),
              ElementsAre("graph launch 10-40, graph launch 50-60"));
}

TEST(Scene, AGapHasItsCauseAndAKernelItsBlocker) {
  Sketch sketch;
  sketch.call("cudaLaunchKernel", 0, 1, 1).kernel("a", 10, 20, 1, 1);
  sketch.call("cudaLaunchKernel", 2, 3, 2).kernel("b", 20, 30, 1, 2).call("cudaMalloc", 30, 90, 3);
  const TraceView view(
      trace_of(sketch.call("cudaLaunchKernel", 91, 92, 4).kernel("c", 95, 99, 1, 4)));
  Scene scene(view);
  scene.complete();
  EXPECT_THAT(lanes_of(scene, TrackKind::kIdle), ElementsAre("allocation 30-95"));

  std::vector<std::string> links;
  const Details details =
      Inspector(scene, Report()).inspect(scene.place_of_operation(1).value_or(Place{}));
  for (const Details::Link& link : details.links)
    links.push_back(concat(link.role, " ", scene.lane(link.place.lane).at(link.place.index).start));
  EXPECT_THAT(links, ElementsAre("launched by 2", "waited in its stream for 10"));
}

TEST(Search, VisitsEveryMatchOnceInEitherDirection) {
  const TraceView view(crowd(3000));
  const Trace& trace = view.trace();
  const Scene scene(view);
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

TEST(ExactWindows, KeepEverySliceOnceAndThoseInsideApart) {
  const TraceView view(crowd(3000));
  const Scene scene(view);
  const Lane& lane = scene.lane(scene.find_track(TrackKind::kStream, 0)->first_lane);
  const IntervalSet exact({{5000, 6000}, {6100, 6200}, {29'000, 40'000}});
  Index next = 0;
  std::size_t merged = 0;
  for (const Block& block : blocks_around(lane, {0, 40'000, 4096}, exact)) {
    EXPECT_EQ(block.start, lane.at(next).start);
    for (const Index end = next + block.count; next < end; ++next)
      EXPECT_TRUE(block.count == 1 || !exact.contains(lane.at(next).start)) << next;
    merged += block.count > 1 ? 1U : 0U;
  }
  EXPECT_EQ(next, lane.size());
  EXPECT_GT(merged, 3U);
}

TEST(Scene, APeakOfMemorySurvivesAReleaseAtTheSameTime) {
  Sketch sketch;
  const Index gpu = sketch.kernel("k", 0, 100).stream({.device = 0, .id = kNone});
  const Index thread = sketch.thread(Sketch::kMain);
  sketch.rows().tensor_allocations = {
      {10, 1, 100, gpu, thread}, {20, 2, 900, gpu, thread}, {20, 2, -900, gpu, thread}};
  const TraceView view(trace_of(sketch));
  EXPECT_THAT(lanes_of(Scene(view), TrackKind::kMemory),
              testing::Contains("100 10-20, 1000 20-21, 100 21-101"));
}

TEST(StepTimes, OfVeryManyTheSlowestAndATypicalOneAreKept) {
  StepTimes times;
  Time now = 0;
  for (Time step = 1; step <= 100'000; ++step) {
    const Time start = std::exchange(now, now + (step == 77'777 ? 5000 : 100 + step % 3));
    times.add({start, now}, 101);
  }
  EXPECT_EQ(times.stride(), 16U);
  EXPECT_EQ(times.kept().size(), 6250U);
  EXPECT_EQ(times.kept()[77'776 / 16].number, 77'777U);
  EXPECT_EQ(duration(times.typical(101).value_or(TimedStep())), 101);
}

TEST(HtmlReport, GetsCoarserUntilItFits) {
  const TraceView view(crowd(10'000));
  const Report report = make_report(view);
  const std::size_t whole = html_report({view}, report).size();
  EXPECT_LT(html_report({view}, report, {.slices = 500}).size(), whole / 2);
  EXPECT_LE(html_report({view}, report, {.bytes = whole / 2}).size(), whole / 2);
}

TEST(Scene, ASensorsPlotIsEmptyWhereItIsUnknownOrTheLogPauses) {
  Sketch sketch;
  const Index gpu = sketch.stream({.device = 0, .id = kNone});
  for (const auto& [second, watts] :
       {std::pair(0, 10), {1, 20}, {2, -1}, {3, 30}, {3, 40}, {60, 50}}) {
    sketch.rows().samples.push_back(
        {.time = second * kSecond, .stream = gpu, .power = 1000 * watts});
  }
  const TraceView view(trace_of(sketch));
  const Scene scene(view);
  ASSERT_EQ(scene.lane_count(), 1U);
  std::vector<std::pair<Time, double>> ends;
  for (Index index = 0; index < scene.lane(0).size(); ++index)
    ends.emplace_back(scene.lane(0).at(index).end / kSecond, scene.lane(0).at(index).tag);
  EXPECT_EQ(ends, (std::vector<std::pair<Time, double>>{
                      {1, 10}, {2, 20}, {3, -1}, {4, 40}, {60, -1}, {61, 50}}));
}

TEST(HtmlReport, ALongLogGetsCoarserPlots) {
  std::mt19937 random(1);
  Sketch sketch;
  for (Time second = 0; second < 20'000; ++second) {
    sketch.rows().samples.push_back({.time = second * kSecond,
                                     .stream = sketch.stream({.device = 0, .id = kNone}),
                                     .power = static_cast<std::int32_t>(random() % 700'000)});
  }
  const TraceView view(trace_of(sketch));
  const Report report = make_report(view);
  const std::size_t whole = html_report({view}, report).size();
  EXPECT_EQ(html_report({view}, report, {.plot_steps = 20'000}).size(), whole);
  EXPECT_LT(html_report({view}, report, {.plot_steps = 200}).size(), whole / 2);
}

}  // namespace
}  // namespace warptrace
