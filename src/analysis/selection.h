#pragma once

#include <string>
#include <vector>

#include "analysis/intervals.h"
#include "analysis/range_attribution.h"
#include "base/error.h"
#include "trace/trace.h"

namespace warptrace {

// The part of a trace that the user asked about. Times count from the trace's origin.
struct Selection {
  Time from = -kForever;
  Time to = kForever;
  std::string range;

  bool is_everything() const { return from == -kForever && to == kForever && range.empty(); }
};

// Its times on the trace's clock.
Interval window_of(const Trace& trace, const Selection& selection);

class UnknownRange : public Error {
 public:
  using Error::Error;
};

// Which host events a selection takes in.
class HostScope {
 public:
  // Throws UnknownRange if the trace has no range of the selected name.
  HostScope(const Trace& trace, const Selection& selection);

  bool admits(Index process, Time start, Time end) const {
    return start < window_.end && end >= window_.start &&
           (by_process_.empty() || by_process_[process].touches(start, end));
  }

  Interval window() const { return window_; }
  StringId range_name() const { return range_name_; }  // kNone without a range

 private:
  Interval window_;
  StringId range_name_ = kNone;
  std::vector<IntervalSet> by_process_;
};

// Removes the operations outside the scope, and trims those that cross its ends. The other tables
// stay whole, because what remains refers to them.
// Returns false if it removed work from between what it kept, so that gaps are not really idle.
bool restrict_operations(Trace& trace, const HostScope& scope, RangeAttribution& attribution);

}  // namespace warptrace
