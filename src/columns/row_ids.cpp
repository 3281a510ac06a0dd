#include "columns/row_ids.h"

#include <utility>

namespace warptrace {

template <class Row>
void RowIds::HostIds<Row>::start_piece(const TraceView& view, const SharedRows<Row>& rows,
                                       Interval time) {
  // A launch is at most a full queue ahead of its work, and a range around it is recent or long.
  constexpr std::size_t kRecentRows = std::size_t{1} << 15;
  const auto own = starting_in(rows, time);
  first_index_ = static_cast<Index>(own.data() - rows.begin());
  first_id_ = std::exchange(next_id_, next_id_ + own.size());
  earlier_ = std::exchange(for_the_next_, {});
  const std::size_t end = first_index_ + own.size();
  const std::size_t first_recent = end - std::min(end, kRecentRows);
  for (Index index = 0; index < end; ++index) {
    const Row& row = rows[index];
    if (index < first_recent && row.end < rows[first_recent].start) continue;
    if (const auto id = of(view, rows, index))
      for_the_next_.emplace(Key{row.start, row.end, row.thread}, *id);
  }
}

template <class Row>
std::optional<std::uint64_t> RowIds::HostIds<Row>::of(const TraceView& view,
                                                      const SharedRows<Row>& rows,
                                                      Index index) const {
  if (index == kNone) return std::nullopt;
  const Row& row = rows[index];
  if (index >= first_index_)
    return view.scope().clip(row) ? std::optional(first_id_ + index - first_index_) : std::nullopt;
  const auto known = earlier_.find({row.start, row.end, row.thread});
  return known == earlier_.end() ? std::nullopt : std::optional(known->second);
}

template class RowIds::HostIds<Call>;
template class RowIds::HostIds<Range>;

void RowIds::start_piece(const TraceView& own, Interval time) {
  const Trace& trace = own.trace();
  first_operation_ = std::exchange(next_operation_, next_operation_ + trace.operations.size());
  calls_.start_piece(own, trace.calls, time);
  ranges_.start_piece(own, trace.ranges, time);
}

}  // namespace warptrace
