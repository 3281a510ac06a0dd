// A row of the timeline, indexed so that a picture of it costs as much as it has pixels.
//
// Its slices are sorted and do not overlap. Above them lies a pyramid in which each node sums up 16
// of the level below, in 3 bytes for each slice. A query walks forward once, and takes the largest
// node that fits the current pixel or is too small to matter if it does not. So a pixel costs a few
// dozen steps, however many slices it has. The idea of showing a pixel's longest slice is
// Perfetto's; we add the time covered, or a mostly idle GPU would look full.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <ranges>
#include <utility>
#include <vector>

#include "base/table.h"
#include "trace/records.h"

namespace warptrace {

struct Slice {
  Time start = 0;
  Time end = 0;
  double tag = 0;  // a label's number; in a plot the value, which is negative if unknown
};

// Pixels of `step` each, the first of which begins at `from`. With a step of 0, no slices merge.
struct Grid {
  Time from = 0;
  Time to = 0;
  Time step = 1;
};

// A slice that is wider than a pixel, or the narrower ones that start in one pixel. Those in the
// first half of a pixel may count for the one before.
struct Block {
  Time start = 0;
  Time end = 0;
  double amount = 0;  // the time covered; in a plot, the area
  double tag = 0;     // of the heaviest
  Time longest = 0;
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
  // Of the slices from `first` up to `end`.
  virtual std::vector<Block> blocks_among(Grid grid, Index first, Index end) const = 0;

  std::vector<Block> blocks(Grid grid) const {
    return blocks_among(grid, first_from(grid.from), size());
  }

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

  Index first_starting_from(Time time) const {
    return first_not([&](Index index) { return at(index).start < time; });
  }
};

// `Slices` has size(), at() and row_at(), and says by kIsPlot how to weigh them.
template <class Slices>
class IndexedLane final : public Lane {
 public:
  explicit IndexedLane(Slices slices) : slices_(std::move(slices)) {
    for (Index count = size() / kFanOut; count > 0; count /= kFanOut) {
      const auto child = [this](Index index) {
        return levels_.empty() ? leaf(index) : levels_.back()[index];
      };
      Table<Block> level;
      level.resize(count);
      for (Index index = 0; index < count; ++index) {
        Block sum = child(index * kFanOut);
        for (Index next = 1; next < kFanOut; ++next) absorb(sum, child(index * kFanOut + next));
        level[index] = sum;
      }
      levels_.push_back(std::move(level));
    }
  }

  Index size() const override { return slices_.size(); }
  Slice at(Index index) const override { return slices_.at(index); }
  Index row_at(Index index) const override { return slices_.row_at(index); }

  std::vector<Block> blocks_among(Grid grid, Index first, Index end) const override {
    std::vector<Block> found;
    if (grid.step > 0)
      found.reserve(static_cast<std::size_t>(
          std::clamp<Time>((grid.to - grid.from) / grid.step + 2, 0, end - first)));
    Time pixel_end = -kForever;  // of the last block, if more may join it
    for (Index next = first; next < end;) {
      const Block piece = largest_at(next, end, pixel_end, grid.step);
      next += piece.count;
      const bool is_narrow = piece.longest <= grid.step && grid.step > 0;
      if (is_narrow && piece.start < pixel_end) {
        absorb(found.back(), piece);
        continue;
      }
      if (piece.start >= grid.to) break;
      found.push_back(piece);
      pixel_end = is_narrow ? end_of_pixel(grid, piece.start) : -kForever;
    }
    return found;
  }

 private:
  static constexpr unsigned kBits = 4;
  static constexpr Index kFanOut = 1U << kBits;
  static constexpr Time kSlack = 2;

  static Time end_of_pixel(Grid grid, Time time) {
    return time < grid.from ? grid.from : time + grid.step - (time - grid.from) % grid.step;
  }

  static void absorb(Block& sum, const Block& later) {
    if (Slices::kIsPlot ? later.tag > sum.tag : later.longest > sum.longest) {
      sum.tag = later.tag;
      sum.heaviest = later.heaviest;
    }
    sum.end = later.end;
    sum.amount += later.amount;
    sum.longest = std::max(sum.longest, later.longest);
    sum.count += later.count;
  }

  Block leaf(Index index) const {
    const Slice slice = slices_.at(index);
    const double amount =
        static_cast<double>(duration(slice)) * (Slices::kIsPlot ? std::max(slice.tag, 0.0) : 1);
    return {slice.start, slice.end, amount, slice.tag, duration(slice), 1, index};
  }

  Block largest_at(Index first, Index end, Time pixel_end, Time step) const {
    const std::size_t alignment = static_cast<unsigned>(std::countr_zero(first)) / kBits;
    for (std::size_t level = std::min(alignment, levels_.size()); level > 0; --level) {
      const Table<Block>& nodes = levels_[level - 1];
      const Index index = first >> (kBits * level);
      if (index >= end >> (kBits * level)) continue;
      if (nodes[index].end < pixel_end || duration(nodes[index]) < step / kSlack)
        return nodes[index];
      // Waiting for memory is most of a query's time, and these will all be read.
      for (Index child = 0; level > 1 && child < kFanOut; ++child)
        __builtin_prefetch(&levels_[level - 2][index * kFanOut + child]);
    }
    return leaf(first);
  }

  Slices slices_;
  std::vector<Table<Block>> levels_;
};

// Some rows of a table of spans, which must outlive the lane.
template <class Row, class TagOf>
struct RowSlices {
  static constexpr bool kIsPlot = false;

  const Row* table;
  Table<Index> rows;
  TagOf tag_of;

  Index size() const { return static_cast<Index>(rows.size()); }
  Index row_at(Index index) const { return rows[index]; }
  Slice at(Index index) const {
    const Row& row = table[rows[index]];
    return {row.start, row.end, static_cast<double>(tag_of(row))};
  }
};

// A value that holds until the next one is set. The last only marks the end.
class PlotSteps {
 public:
  static constexpr bool kIsPlot = true;
  static constexpr float kNoValue = -1;

  // In order of time. Of several values at one time, the last counts.
  void set(Time time, float value) {
    if (times_.empty() || times_[times_.size() - 1] < time) {
      times_.push_back(time);
      values_.push_back(value);
    }
    values_[values_.size() - 1] = value;
  }

  // The same, unless it is the value that holds already.
  void change(Time time, float value) {
    if (values_.empty() || values_[values_.size() - 1] != value) set(time, value);
  }

  Index size() const { return times_.empty() ? 0 : static_cast<Index>(times_.size() - 1); }
  static Index row_at(Index index) { return index; }
  Slice at(Index index) const { return {times_[index], times_[index + 1], values_[index]}; }

 private:
  Table<Time> times_;
  Table<float> values_;
};

}  // namespace warptrace
