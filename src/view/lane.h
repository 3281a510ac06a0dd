// A row of the timeline, indexed so that a picture of it costs as much as it has pixels.
//
// Its slices are sorted and do not overlap. Above them lies a pyramid in which each node sums up 16
// of the level below. A query walks forward once and takes the largest node that fits the current
// pixel: O(log n) for each pixel, in 2 bytes for each slice. The idea of showing a pixel's longest
// slice is Perfetto's; we add the time covered, or a mostly idle GPU would look full.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <ranges>
#include <utility>
#include <vector>

#include "base/table.h"
#include "trace/records.h"

namespace warptrace {

struct Slice {
  Time start = 0;
  Time end = 0;
  double tag = 0;  // a label's number; in a plot, the value
};

// Pixels of `step` each, the first of which begins at `from`. With a step of 0, no slices merge.
struct Grid {
  Time from = 0;
  Time to = 0;
  Time step = 1;
};

// A slice that is wider than a pixel, or all narrower ones that start in one pixel.
struct Block {
  Time start = 0;
  Time end = 0;
  double amount = 0;  // the time covered; in a plot, the area
  Index count = 0;
  Index heaviest = 0;  // the longest slice; in a plot, the highest

  bool operator==(const Block&) const = default;
};

class Lane {
 public:
  virtual ~Lane() = default;

  virtual Index size() const = 0;
  virtual Slice at(Index index) const = 0;
  // The row of the table behind the lane that a slice shows.
  virtual Index row_at(Index index) const = 0;
  virtual std::vector<Block> blocks(Grid grid) const = 0;

  // The first slice for which `holds` is false, given that it is true for all before.
  Index first_not(const auto& holds) const {
    const auto indices = std::views::iota(Index{0}, size());
    return static_cast<Index>(std::ranges::partition_point(indices, holds) - indices.begin());
  }

  // The first slice that is not over by `time`.
  Index first_from(Time time) const {
    return first_not([&](Index index) {
      const Slice slice = at(index);
      return slice.end <= time && slice.start < time;
    });
  }
};

// `Slices` has size(), at() and row_at(), and says by kIsPlot how to weigh them.
template <class Slices>
class IndexedLane final : public Lane {
 public:
  explicit IndexedLane(Slices slices) : slices_(std::move(slices)) {
    for (Index count = size() / kFanOut; count > 0; count /= kFanOut) {
      std::vector<Node> level(count);
      for (Index index = 0; index < count * kFanOut; ++index)
        level[index / kFanOut].absorb(levels_.empty() ? leaf(index) : levels_.back()[index]);
      levels_.push_back(std::move(level));
    }
  }

  Index size() const override { return slices_.size(); }
  Slice at(Index index) const override { return slices_.at(index); }
  Index row_at(Index index) const override { return slices_.row_at(index); }

  std::vector<Block> blocks(Grid grid) const override {
    std::vector<Block> found;
    for (Index next = first_from(grid.from); next < size();) {
      const Index first = next++;
      const Slice slice = at(first);
      if (slice.start >= grid.to) break;
      Node sum = leaf(first);
      if (duration(slice) <= grid.step && grid.step > 0) {
        const Time pixel = slice.start < grid.from ? -1 : (slice.start - grid.from) / grid.step;
        next = gather(next, grid.from + (pixel + 1) * grid.step, grid.step, sum);
      }
      found.push_back({slice.start, sum.end, sum.amount, next - first, sum.heaviest});
    }
    return found;
  }

 private:
  static constexpr unsigned kBits = 4;
  static constexpr Index kFanOut = 1U << kBits;

  struct Node {
    Time end = 0;
    double amount = 0;
    double weight = -std::numeric_limits<double>::infinity();
    Index heaviest = 0;

    void absorb(const Node& later) {
      end = later.end;
      amount += later.amount;
      if (later.weight <= weight) return;
      weight = later.weight;
      heaviest = later.heaviest;
    }
  };

  Node leaf(Index index) const {
    const Slice slice = slices_.at(index);
    const auto length = static_cast<double>(duration(slice));
    return Slices::kIsPlot ? Node{slice.end, length * slice.tag, slice.tag, index}
                           : Node{slice.end, length, length, index};
  }

  // Adds the narrow slices from `next` on that start before `limit`, and returns the one behind.
  Index gather(Index next, Time limit, Time step, Node& sum) const {
    while (next < size()) {
      auto level = std::min<std::size_t>(static_cast<unsigned>(std::countr_zero(next)) / kBits,
                                         levels_.size());
      for (; level > 0; --level) {
        const std::vector<Node>& nodes = levels_[level - 1];
        const Index index = next >> (kBits * level);
        if (index >= nodes.size() || nodes[index].end >= limit) continue;
        sum.absorb(nodes[index]);
        break;
      }
      if (level == 0) {
        const Slice slice = slices_.at(next);
        if (slice.start >= limit || duration(slice) > step) break;
        sum.absorb(leaf(next));
      }
      next += Index{1} << (kBits * level);
    }
    return next;
  }

  Slices slices_;
  std::vector<std::vector<Node>> levels_;
};

// Some rows of a table of spans, which must outlive the lane.
template <class Row, class TagOf>
struct RowSlices {
  static constexpr bool kIsPlot = false;

  const Table<Row>* table;
  Table<Index> rows;
  TagOf tag_of;

  Index size() const { return static_cast<Index>(rows.size()); }
  Index row_at(Index index) const { return rows[index]; }
  Slice at(Index index) const {
    const Row& row = (*table)[rows[index]];
    return {row.start, row.end, static_cast<double>(tag_of(row))};
  }
};

// A value that holds until the next one is set. The last only marks the end.
class Steps {
 public:
  static constexpr bool kIsPlot = true;

  // In order of time. Of several values at one time, the last counts.
  void set(Time time, float value) {
    if (times_.empty() || times_[times_.size() - 1] < time) {
      times_.push_back(time);
      values_.push_back(value);
    }
    values_[values_.size() - 1] = value;
  }

  Index size() const { return times_.empty() ? 0 : static_cast<Index>(times_.size() - 1); }
  static Index row_at(Index index) { return index; }
  Slice at(Index index) const { return {times_[index], times_[index + 1], values_[index]}; }

 private:
  Table<Time> times_;
  Table<float> values_;
};

}  // namespace warptrace
