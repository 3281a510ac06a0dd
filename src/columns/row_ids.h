#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <tuple>

#include "analysis/trace_view.h"

namespace warptrace {

// The ids by which exported tables refer to each other's rows. In a whole trace they are the rows'
// indices. In a recording's pieces they count on from one to the next.
class RowIds {
 public:
  // `own` must be part_from(time) of the next piece's view.
  void start_piece(const TraceView& own, Interval time);

  std::uint64_t of_operation(Index index) const { return first_operation_ + index; }
  // Nothing if the selection leaves it out of its table. `index` may be kNone.
  std::optional<std::uint64_t> of_call(const TraceView& view, Index index) const {
    return calls_.of(view, view.trace().calls, index);
  }
  std::optional<std::uint64_t> of_range(const TraceView& view, Index index) const {
    return ranges_.of(view, view.trace().ranges, index);
  }

 private:
  template <class Row>
  class HostIds {
   public:
    void start_piece(const TraceView& view, const SharedRows<Row>& rows, Interval time);
    std::optional<std::uint64_t> of(const TraceView& view, const SharedRows<Row>& rows,
                                    Index index) const;

   private:
    using Key = std::tuple<Time, Time, Index>;  // a row's start, end and thread

    std::uint64_t first_id_ = 0;
    std::uint64_t next_id_ = 0;
    Index first_index_ = 0;
    // Of the rows that a piece may hold although an earlier one wrote them.
    std::map<Key, std::uint64_t> earlier_;
    std::map<Key, std::uint64_t> for_the_next_;
  };

  std::uint64_t first_operation_ = 0;
  std::uint64_t next_operation_ = 0;
  HostIds<Call> calls_;
  HostIds<Range> ranges_;
};

}  // namespace warptrace
