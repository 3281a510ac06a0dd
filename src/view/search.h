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

// The slices whose name or full name holds a text, in either case. In quotes the text is all of the
// name, and a term of view/terms.h finds what that row of a table counts. If no slice has such a
// name, it finds the GPU work whose line or operator has.
class Search {
 public:
  Search(const Scene& scene, std::string_view text);

  bool matches(Place place, double tag) const {
    return by_stack_.empty() ? by_label_[static_cast<LabelId>(tag)]
                             : scene_.track_of(place.lane).kind == TrackKind::kStream &&
                                   by_stack_[scene_.stack_at(place)];
  }

  // Of those up to and with `last`.
  std::uint64_t count(Position last = {kForever}) const;

  // The pixels in which a match starts.
  std::vector<bool> mark(Grid grid) const;

  // The nearest beyond `from` in that direction. It goes round at the end.
  std::optional<Position> next(Position from, bool backwards) const;

 private:
  void match_labels(std::string_view text);
  void match_stacks(std::string_view text);
  std::optional<Position> nearest(Position from, bool backwards) const;
  std::optional<Position> nearest_in(Index id, Position from, bool backwards, Time limit) const;

  const Scene& scene_;
  std::vector<bool> by_label_;
  std::vector<bool> by_stack_;  // for a line or an operator, and otherwise empty
  std::vector<Index> lanes_;
};

}  // namespace warptrace
