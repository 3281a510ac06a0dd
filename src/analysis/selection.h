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

  bool is_everything() const { return from == -kForever && to == kForever && range.empty(); }
};

// "from 2 s up to 3 s", or "" if it is everything.
std::string describe_selection(const Selection& selection);

class UnknownRange : public Error {
 public:
  using Error::Error;
};

// A selection in the terms of one trace: which names and which host events it takes in.
class Scope {
 public:
  // Throws UnknownRange if the trace has no range that the selection names.
  Scope(const Trace& trace, const Selection& selection);

  Interval window() const { return window_; }  // on the trace's clock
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
    if (start_of(row) >= window_.end || end_of(row) < window_.start) return std::nullopt;
    if constexpr (HasSpan<Row>) {
      // A GPU's counters belong to no process.
      if (has_range() && !std::is_same_v<Row, CounterSample> &&
          !by_process_[trace_.process_of(row)].touches(row.start, row.end))
        return std::nullopt;
      row.start = std::max(row.start, window_.start);
      row.end = std::min(row.end, window_.end);
    }
    return row;
  }

 private:
  const Trace& trace_;
  Interval window_;
  std::vector<bool> is_selected_;        // by string
  std::vector<IntervalSet> by_process_;  // when a selected range was open
};

}  // namespace warptrace
