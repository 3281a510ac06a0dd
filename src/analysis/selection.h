#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "analysis/intervals.h"
#include "base/error.h"
#include "trace/trace.h"

namespace warptrace {

// The part of a trace that the user asked about. Times count from the trace's origin.
struct Selection {
  Time from = -kForever;
  Time to = kForever;
  std::string range;  // a name or, if no range has that name, a pattern with `*`

  // How to find the steps in it.
  std::string step;  // the range that marks them, as is_step_named() takes it; "" to choose
  bool ignores_steps = false;
  // For a later piece of a recording: on the trace's clock, where the earlier pieces' steps ended.
  std::optional<Time> resumes_at;

  bool is_everything() const { return from == -kForever && to == kForever && range.empty(); }
};

// "from 2 s up to 3 s", or "" if it is everything.
std::string describe_selection(const Selection& selection);

class UnknownRange : public Error {
 public:
  using Error::Error;

  std::optional<Time> wall_start;  // of the trace that lacks it
};

// A selection in the terms of one trace: which names and which host events it takes in.
class Scope {
 public:
  // Throws UnknownRange if the trace has no range that the selection names.
  Scope(const Trace& trace, const Selection& selection);

  // Of the events that start in `own`, which keep their length.
  Scope(Scope whole, Interval own);

  // On the trace's clock.
  Interval window() const { return overlap(overlap(bounds_, trace_.loaded), own_); }
  // Where events are cut off. A piece's window is narrower, and its events reach beyond that.
  Interval bounds() const { return bounds_; }
  bool has_range() const { return !by_process_.empty(); }
  bool selects_name(StringId name) const { return is_selected_[name]; }

  // How much of a stretch of a process's time lies in the selected ranges, or all if there are
  // none.
  Time selected_time(Index process, Interval stretch) const {
    return has_range() ? by_process_[process].length_in(stretch) : duration(stretch);
  }

  // The part of a host event or a reading that is selected, if any.
  template <class Row>
  std::optional<Row> clip(Row row) const {
    if (start_of(row) >= bounds_.end || end_of(row) < bounds_.start ||
        !own_.holds(std::max(start_of(row), bounds_.start)))
      return std::nullopt;
    if constexpr (HasSpan<Row>) {
      // A GPU's counters belong to no process.
      if (has_range() && !std::is_same_v<Row, CounterSample> &&
          !by_process_[trace_.process_of(row)].touches(row.start, row.end))
        return std::nullopt;
      row.start = std::max(row.start, bounds_.start);
      row.end = std::min(row.end, bounds_.end);
    }
    return row;
  }

 private:
  const Trace& trace_;
  Interval bounds_;
  Interval own_ = kAllTime;
  std::vector<bool> is_selected_;        // by string
  std::vector<IntervalSet> by_process_;  // when a selected range was open
};

}  // namespace warptrace
