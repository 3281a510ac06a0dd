// Which NVTX start/end ranges apply to a thread at a time: those that are open anywhere in its
// process, except that a thread with an open range of some name goes by its own of that name.
//
// A server has thousands open, and they end in any order, so no list of them is stored for any
// time. Each is an interval in an index, and listing them costs a logarithm for each one listed.
#pragma once

#include <span>
#include <vector>

#include "analysis/derived/max_tree.h"
#include "trace/trace.h"

namespace warptrace {

class StartEndRanges {
 public:
  // A stretch of one process's time in which no range starts or ends. They are numbered by process
  // and then by time. None is open in period 0.
  using Period = Index;

  // The same ranges apply at equal moments.
  struct Moment {
    Period period = 0;
    Index thread = 0;
    bool operator==(const Moment&) const = default;
  };

  // Periods in a row in which some range of this name is open.
  struct NameSpan {
    StringId name = 0;
    Index thread = kNone;  // that has it, or kNone for any
    Period first = 0;
    Period end = 0;
  };

  explicit StartEndRanges(const Trace& trace);

  Moment moment_of(Index thread, Time time) const;
  // Without any such ranges, it spares the trip to memory for the call.
  Moment moment_of(const Call& call) const {
    return boundaries_.empty() ? Moment() : moment_of(call.thread, call.start);
  }
  std::size_t period_count() const { return boundaries_.size() + 1; }

  // Those of one name do not overlap. A name that is open applies to all threads of the process.
  std::span<const NameSpan> name_spans() const { return name_spans_; }
  bool is_open(StringId name, Period period) const;

  // Calls visit(index of a range) from the innermost outwards, for as long as that returns true.
  void visit_while(Moment moment, const auto& visit) const {
    Index entry = entries_begun_by(moment.period);
    while ((entry = next_outer(ends_, entry, moment)) != kNone && visit(entries_[entry].range)) {
    }
  }

  // Adds those that began at `since` or later to `ranges`, which are and stay outermost first.
  void add_open(Index thread, Time now, Time since, std::vector<Index>& ranges) const;

  // Sets the flag of each range that applies at any of the moments.
  void mark(std::span<const Moment> moments, std::vector<bool>& by_range) const;

 private:
  // A range, for as long as no later one of its name takes its place.
  struct Entry {
    Period first;
    Period end;
    Index range;
  };
  class Sweep;

  Index entries_begun_by(Period period) const;
  Index next_outer(const MaxTree& ends, Index entry, Moment moment) const;
  void find_boundaries(std::span<const Index> ranges);
  void find_name_spans();

  const Trace& trace_;
  std::vector<Time> boundaries_;       // period n + 1 begins at number n
  std::vector<Index> first_boundary_;  // by process, and then their count
  std::vector<Entry> entries_;         // by their first period, outer ones first
  MaxTree ends_;                       // of the entries
  std::vector<NameSpan> name_spans_;
  std::vector<bool> is_shared_;      // by name: whether several threads have it
  std::vector<NameSpan> own_spans_;  // of those names, for each thread
};

}  // namespace warptrace
