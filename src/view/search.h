// Questions about many slices at once.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "view/scene.h"

namespace warptrace {

// Slices are searched in order of their start, then of their lane and index.
struct Position {
  Time start = 0;
  Index lane = 0;
  Index index = 0;

  auto operator<=>(const Position&) const = default;
};

// The slices whose label holds a text, in either case.
class Search {
 public:
  Search(const Scene& scene, std::string_view text);

  std::uint64_t count() const;

  // The pixels in which a match starts.
  std::vector<bool> mark(Grid grid) const;

  // The nearest beyond `from` in that direction. It goes round at the end.
  std::optional<Position> next(Position from, bool backwards) const;

 private:
  bool matches(const Slice& slice) const { return matches_[static_cast<LabelId>(slice.tag)]; }
  std::optional<Position> nearest(Position from, bool backwards) const;
  std::optional<Position> nearest_in(Index id, Position from, bool backwards, Time limit) const;

  const Scene& scene_;
  std::vector<bool> matches_;  // by label
  std::vector<Index> lanes_;
};

struct TagTotal {
  double tag = 0;
  std::uint64_t count = 0;
  Time time = 0;
};

// What a track holds within a window, with the slices that cross its ends trimmed.
std::vector<TagTotal> total_by_tag(const Scene& scene, const Track& track, Interval window);

}  // namespace warptrace
