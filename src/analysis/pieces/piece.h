// A recording that is larger than memory is read in pieces of time. Each is read with some of the
// one before, so that the step at their border is whole in one of them.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "analysis/trace_view.h"

namespace warptrace {

struct Piece {
  std::unique_ptr<const TraceView> view;  // null if it lacks the selected range
  Interval own;                 // the events that start here belong to this piece and to no other
  Time first_start = kForever;  // of its operations, selected or not
  Time last_start = -kForever;

  bool is_last() const { return own.end == kForever; }
};

// Decides where one piece ends and the next begins. Times are on the trace's clock.
class PieceCutter {
 public:
  explicit PieceCutter(Selection selection) : selection_(std::move(selection)) {}

  // From when the next piece must be read.
  Time next_start() const { return next_start_; }
  // The trace's `loaded` starts there. Throws UnknownRange at the last, if none had the range.
  Piece cut(Trace trace, bool is_last);

 private:
  std::unique_ptr<const TraceView> select(const Trace& trace);
  void choose_end(Piece& piece, Interval loaded);

  Selection selection_;
  Time next_start_ = -kForever;
  Time own_start_ = -kForever;
  std::vector<Time> busy_until_;  // by device
  std::optional<UnknownRange> missing_step_;
  std::optional<UnknownRange> missing_range_;
  bool has_seen_step_ = false;
  bool has_seen_range_ = false;
};

}  // namespace warptrace
