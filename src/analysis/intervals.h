// Arithmetic on half-open intervals that are added in order of their start. An empty interval
// covers nothing, and two that only touch do not overlap.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "base/interval.h"

namespace warptrace {

// The length of a union.
class Coverage {
 public:
  // Returns the part that was not covered before, which may be empty.
  Interval add(Time start, Time end) {
    start = std::max(start, covered_until_);
    covered_until_ = std::max(start, end);
    total_ += covered_until_ - start;
    return {start, covered_until_};
  }

  Time total() const { return total_; }

 private:
  Time covered_until_ = -kForever;
  Time total_ = 0;
};

// A union, kept as disjoint intervals.
class IntervalSet {
 public:
  IntervalSet() = default;
  explicit IntervalSet(std::vector<Interval> in_any_order);

  void add(Time start, Time end);

  // Whether it meets the closed interval from `start` to `end`.
  bool touches(Time start, Time end) const;
  bool contains(Time time) const { return !parts_.empty() && length_in({time, time + 1}) > 0; }
  Time length_in(Interval window) const;
  const std::vector<Interval>& parts() const { return parts_; }

 private:
  std::vector<Interval> parts_;
};

// Of rows that are sorted by their start.
template <class Rows>
auto starting_in(const Rows& rows, Interval window) {
  using Row = Rows::value_type;
  const Row* first = std::ranges::lower_bound(rows, window.start, {}, &Row::start);
  return std::span(first, std::ranges::lower_bound(first, rows.end(), window.end, {}, &Row::start));
}

// How much of each of a span's equal cells is covered. The intervals must not overlap.
class CellCoverage {
 public:
  CellCoverage(Interval span, std::size_t cells);

  void add(Interval interval) {
    if (interval.start >= current_.start && interval.end <= current_.end) {
      in_current_ += interval.end - interval.start;
    } else {
      spread(interval);
    }
  }

  // From 0 to 1.
  std::vector<float> shares() const;

 private:
  void spread(Interval interval);

  // Nearly every interval lies inside the same cell as the last one.
  Interval current_{kForever, -kForever};
  std::size_t current_cell_ = 0;
  Time in_current_ = 0;

  Interval span_;
  std::vector<double> covered_;  // in cells
  double cells_per_nanosecond_;
};

}  // namespace warptrace
