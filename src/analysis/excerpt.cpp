#include "analysis/excerpt.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/text.h"
#include "trace/call_kind.h"

namespace warptrace {
namespace {

// Live bytes are counted from an allocator's last totals, so this is the earliest that any needs.
Time last_totals_before(const Trace& trace, Time time) {
  std::map<Index, Time> last;  // by stream
  for (const AllocatorTotals& totals : trace.allocator_totals) {
    if (totals.time <= time) last[totals.stream] = totals.time;
  }
  for (const auto& [stream, own] : last) time = std::min(time, own);
  return time;
}

// Which rows the excerpt keeps.
class RowFilter {
 public:
  explicit RowFilter(const TraceView& view)
      : trace_(view.trace()),
        scope_(view.scope()),
        call_kinds_(classify_calls(trace_.strings)),
        launches_(trace_.calls.size()),
        holds_work_(view.range_instances().ranges_holding(trace_.operations)),
        blocks_(view.memory_blocks()),
        tensors_from_(last_totals_before(trace_, scope_.window().start)) {
    for (const Operation& operation : trace_.operations) {
      if (operation.call != kNone) launches_[operation.call] = true;
    }
    if (trace_.event_records.empty()) return;
    for (const Call& call : trace_.calls) {
      if (call_kinds_[call.name] != CallKind::kKernelLaunch && keeps(call))
        correlations_.emplace(trace_.process_of(call), call.correlation);
    }
  }

  static bool keeps(const Operation& /*selected already*/) { return true; }

  // The start of a capture tells which ranges belong to the graph's nodes.
  bool keeps(const Call& call) const {
    return launches_[static_cast<Index>(&call - trace_.calls.begin())] || scope_.clip(call) ||
           call_kinds_[call.name] == CallKind::kBeginCapture;
  }

  bool keeps(const Range& range) const {
    return holds_work_[static_cast<Index>(&range - trace_.ranges.begin())] || scope_.clip(range);
  }

  bool keeps(const EventRecord& record) const {
    return correlations_.contains({trace_.process_of(record), record.correlation});
  }

  bool keeps(const Allocation& allocation) const { return allocation.time < scope_.window().end; }
  bool keeps(const AllocatorTotals& totals) const {
    return totals.time >= tensors_from_ && totals.time < scope_.window().end;
  }
  bool keeps(const TensorAllocation& row) const {
    if (row.time >= tensors_from_) return row.time < scope_.window().end;
    const auto index = static_cast<Index>(&row - trace_.tensor_allocations.begin());
    return row.bytes > 0 && blocks_.tensor(index).end >= tensors_from_;
  }
  bool keeps(const GraphNode& node) const { return node.time < scope_.window().end; }
  // Work may have been called for, or captured, long before it ran.
  bool keeps(const CollectiveCall& call) const { return call.time < scope_.window().end; }
  bool keeps(const auto& row) const { return scope_.clip(row).has_value(); }

 private:
  const Trace& trace_;
  const Scope& scope_;
  std::vector<CallKind> call_kinds_;
  std::vector<bool> launches_;    // by call
  std::vector<bool> holds_work_;  // by range
  std::set<std::pair<Index, std::uint32_t>> correlations_;
  const MemoryBlocks& blocks_;
  Time tensors_from_;  // of those before, only the ones that are still live matter
};

}  // namespace

Trace make_excerpt(const TraceView& view) {
  const RowFilter filter(view);
  Trace excerpt = view.trace();
  excerpt.is_excerpt = true;
  std::vector<Index> new_call_index;
  Index kept_calls = 0;
  for (const Call& call : view.trace().calls)
    new_call_index.push_back(filter.keeps(call) ? kept_calls++ : kNone);
  const auto copy_kept = [&]<class Row>(auto /*table*/, const SharedRows<Row>& all,
                                        SharedRows<Row>& kept) {
    Table<Row> rows;
    for (const Row& row : all) {
      if (filter.keeps(row)) rows.push_back(row);
    }
    if constexpr (std::is_same_v<Row, Operation>) {
      for (Operation& operation : rows) {
        if (operation.call != kNone) operation.call = new_call_index[operation.call];
      }
    }
    kept = SharedRows<Row>(std::move(rows));
  };
  for_each_event_table(copy_kept, view.trace(), excerpt);
  copy_kept(0, view.trace().running, excerpt.running);

  const std::vector<Warning> own = find_warnings(excerpt);
  std::vector<Warning> added = view.warnings();
  std::erase_if(added, [&](const Warning& warning) {
    return std::ranges::count(own, warning.id, &Warning::id) > 0;
  });
  added.push_back({"excerpt", concat("This file holds only what was selected ",
                                     describe_selection(view.selection()), ".")});
  add_notices(excerpt, added);
  return excerpt;
}

}  // namespace warptrace
