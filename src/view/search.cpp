#include "view/search.h"

#include <unordered_map>

namespace warptrace {
namespace {

char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

}  // namespace

Search::Search(const Scene& scene, std::string_view text)
    : scene_(scene), matches_(scene.labels.count()) {
  for (LabelId id = 0; id < matches_.size(); ++id)
    matches_[id] = !std::ranges::search(scene.labels[id].text, text, {}, lower, lower).empty();
  if (std::ranges::find(matches_, true) == matches_.end()) return;
  for (Index lane = 0; lane < scene.lane_count(); ++lane) {
    if (!scene.track_of(lane).is_plot()) lanes_.push_back(lane);
  }
}

std::uint64_t Search::count() const {
  std::uint64_t count = 0;
  for (const Index id : lanes_) {
    const Lane& lane = scene_.lane(id);
    for (Index index = 0, size = lane.size(); index < size; ++index)
      count += matches(lane.at(index)) ? 1U : 0U;
  }
  return count;
}

std::vector<bool> Search::mark(Grid grid) const {
  std::vector<bool> pixels(static_cast<std::size_t>((grid.to - grid.from) / grid.step + 1));
  for (const Index id : lanes_) {
    const Lane& lane = scene_.lane(id);
    for (Index index = lane.first_from(grid.from), size = lane.size(); index < size; ++index) {
      const Slice slice = lane.at(index);
      if (slice.start >= grid.to) break;
      if (slice.start >= grid.from && matches(slice))
        pixels[static_cast<std::size_t>((slice.start - grid.from) / grid.step)] = true;
    }
  }
  return pixels;
}

std::optional<Position> Search::nearest_in(Index id, Position from, bool backwards,
                                           Time limit) const {
  const Lane& lane = scene_.lane(id);
  const Index size = lane.size();
  const Index split = lane.first_not([&](Index index) {
    const Position own{lane.at(index).start, id, index};
    return backwards ? own < from : own <= from;
  });
  // Going back past 0 wraps round, and so ends the loop too.
  for (Index index = backwards ? split - 1 : split; index < size; backwards ? --index : ++index) {
    const Slice slice = lane.at(index);
    if (backwards ? slice.start < limit : slice.start > limit) break;
    if (matches(slice)) return Position{slice.start, id, index};
  }
  return std::nullopt;
}

// In ever wider windows, so that lanes without a match are not read to their end.
std::optional<Position> Search::nearest(Position from, bool backwards) const {
  const Time start = std::clamp(from.start, scene_.extent.start, scene_.extent.end);
  for (const int shift : {16, 12, 8, 4, 0}) {
    const Time room = backwards ? scene_.extent.start - start : scene_.extent.end - start;
    const Time limit = start + (room >> shift);
    std::optional<Position> best;
    for (const Index lane : lanes_) {
      const auto found = nearest_in(lane, from, backwards, best ? best->start : limit);
      if (found && (!best || backwards == (*best < *found))) best = found;
    }
    if (best) return best;
  }
  return std::nullopt;
}

std::optional<Position> Search::next(Position from, bool backwards) const {
  const std::optional<Position> found = nearest(from, backwards);
  return found ? found : nearest({.start = backwards ? kForever : -kForever}, backwards);
}

std::vector<TagTotal> total_by_tag(const Scene& scene, const Track& track, Interval window) {
  std::vector<TagTotal> totals;
  std::unordered_map<std::uint32_t, std::size_t> positions;
  for (Index id = track.first_lane; id < track.first_lane + track.lane_count; ++id) {
    const Lane& lane = scene.lane(id);
    for (Index index = lane.first_from(window.start), size = lane.size(); index < size; ++index) {
      const Slice slice = lane.at(index);
      if (slice.start >= window.end) break;
      const auto [entry, is_new] =
          positions.try_emplace(static_cast<std::uint32_t>(slice.tag), totals.size());
      if (is_new) totals.push_back({.tag = slice.tag});
      TagTotal& total = totals[entry->second];
      ++total.count;
      accumulate(total.time, std::min(slice.end, window.end) - std::max(slice.start, window.start));
    }
  }
  return totals;
}

}  // namespace warptrace
