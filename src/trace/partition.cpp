#include "trace/partition.h"

#include <algorithm>
#include <type_traits>
#include <utility>

namespace warptrace {
namespace {

// A process's calls keep their order, and work is mostly launched close to the work before it.
Index find_call(const Table<Index>& calls, Index call, Index& hint) {
  constexpr Index kMaxSteps = 8;
  const Index* near = calls.begin() + hint;
  const Index* far = calls.begin() + std::min<std::size_t>(hint + kMaxSteps, calls.size());
  const Index* found = std::find(near, far, call);
  if (found == far) found = std::ranges::lower_bound(calls, call);
  return hint = static_cast<Index>(found - calls.begin());
}

}  // namespace

Partition::Partition(Trace whole, std::span<const Index> part_of_process, std::size_t count)
    : whole_(std::move(whole)), parts_(count) {
  std::vector<std::vector<Table<Index>*>> indices;  // by table, and then by part
  for (EventTables<RowIndices>& part : parts_) {
    std::size_t table = 0;
    for_each_event_table(
        [&](auto /*table*/, Table<Index>& own) {
          if (table == indices.size()) indices.emplace_back();
          indices[table++].push_back(&own);
        },
        part);
  }
  auto by_part = indices.begin();
  for_each_event_table(
      [&](auto /*table*/, const auto& rows) {
        for (Index row = 0; row < rows.size(); ++row) {
          const Index part = part_of_process[whole_.process_of(rows[row])];
          if (part != kNone) (*by_part)[part]->push_back(row);
        }
        if (count > 0) ++by_part;
      },
      whole_);
}

Trace Partition::part(std::size_t number) const {
  const EventTables<RowIndices>& own = parts_[number];
  Trace part = whole_;
  part.running = {};
  for_each_event_table(
      [&]<class Row>(auto /*table*/, const Table<Index>& indices, SharedRows<Row>& rows) {
        Table<Row> chosen;
        chosen.reserve(indices.size());
        for (const Index row : indices) chosen.push_back(rows[row]);
        if constexpr (std::is_same_v<Row, Operation>) {
          Index hint = 0;
          for (Operation& operation : chosen) {
            if (operation.call != kNone)
              operation.call = find_call(own.calls, operation.call, hint);
          }
        }
        rows = SharedRows<Row>(std::move(chosen));
      },
      own, part);
  return part;
}

}  // namespace warptrace
