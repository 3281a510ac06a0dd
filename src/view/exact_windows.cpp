#include "view/exact_windows.h"

#include "trace/clock_alignment.h"

namespace warptrace {
namespace {

// The most wanted first, from the trace's origin.
std::vector<Interval> places_of_interest(const Scene& scene, const Report& report) {
  std::vector<Interval> places;
  if (const std::optional<LoopSummary>& loop = report.loop) {
    if (const std::optional<TimedStep> typical = loop->typical_step()) places.push_back(*typical);
  }
  if (report.failure && report.failure->span) {
    constexpr std::ptrdiff_t kLastOperations = 1000;
    const Interval span = *report.failure->span;
    const Time origin = scene.trace.origin;
    const auto before =
        starting_in(scene.trace.operations, {-kForever, shifted(span.start, origin)});
    const auto first = before.end() - std::min(std::ssize(before), kLastOperations);
    places.push_back({before.empty() ? span.start : first->start - origin, span.end});
  }
  if (report.loop && !report.loop->times.kept().empty()) {
    places.push_back(std::ranges::max(report.loop->times.kept(), {},
                                      [](const TimedStep& step) { return duration(step); }));
  }
  for (const Finding& finding : report.findings) places.push_back(finding.evidence.worst);
  return places;
}

}  // namespace

std::size_t slices_within(const Scene& scene, std::span<const Index> lanes, Interval window) {
  std::size_t count = 0;
  for (const Index id : lanes) {
    const Lane& lane = scene.lane(id);
    const Index first = lane.first_from(window.start);
    count += std::max(lane.first_starting_from(window.end), first) - first;
  }
  return count;
}

IntervalSet choose_exact_windows(const Scene& scene, const Report& report,
                                 std::span<const Index> lanes, std::size_t most) {
  std::vector<Interval> chosen;
  for (const Interval place : places_of_interest(scene, report)) {
    // The page shows some of its surroundings, and launches come before their work.
    for (const Time margin : {duration(place), duration(place) / 10}) {
      const Interval own = shifted(place, scene.trace.origin);
      const Interval window{shifted(own.start, -margin), shifted(own.end, margin + 1)};
      const std::size_t count = slices_within(scene, lanes, window);
      if (window.start >= window.end || count > (margin == duration(place) ? most / 2 : most))
        continue;
      most -= count;
      chosen.push_back(window);
      break;
    }
  }
  return IntervalSet(std::move(chosen));
}

std::vector<Block> blocks_around(const Lane& lane, Grid grid, const IntervalSet& exact) {
  std::vector<Block> blocks;
  Index next = lane.first_from(grid.from);
  const auto add_until = [&](Index end, Time step) {
    if (end <= next) return;
    const std::vector<Block> more = lane.blocks_among({grid.from, grid.to, step}, next, end);
    blocks.insert(blocks.end(), more.begin(), more.end());
    next = end;
  };
  for (const Interval window : exact.parts()) {
    add_until(lane.first_from(window.start), grid.step);
    add_until(lane.first_starting_from(window.end), 0);
  }
  add_until(lane.size(), grid.step);
  return blocks;
}

}  // namespace warptrace
