#include "columns/collective_table.h"

#include "base/text.h"
#include "columns/event_columns.h"

namespace warptrace {

DataTable collective_table(const TraceView& view, const RowIds& ids) {
  struct Row : Numbered<Operation> {
    const Collective& collective;
    const CollectiveCall& its_call;
    std::string communicator;  // as text, since it needs all 64 bits
  };
  const Trace& trace = view.trace();
  Columns<Row> columns;
  columns.add("name", [&trace](const Row& row) { return name_of(trace, row.collective); });
  add_span(columns, trace);
  add_place(columns, trace);
  columns.add("bytes", [](const Row& row) { return known(row.collective.bytes); })
      .add("communicator", [](const Row& row) { return known(row.communicator); })
      .add("sequence", [](const Row& row) { return known(row.its_call.sequence); })
      .add("communicator_size", [](const Row& row) { return known(row.its_call.size); })
      .add("communicator_rank", [](const Row& row) { return known(row.its_call.rank, kUnknown); })
      .add("peer",
           [](const Row& row) {
             return known(
                 row.collective.kind == CollectiveKind::kAllToAll ? kUnknown : row.its_call.peer,
                 kUnknown);
           })
      .add("kernel_id", [&ids](const Row& row) { return ids.of_operation(row.number); });
  const auto for_each = [&view, &trace](const auto& take) {
    for (const Collective& collective : view.collectives().among(trace.operations)) {
      const CollectiveCall& call = collective.call();
      take({{*collective.kernel, static_cast<Index>(collective.kernel - trace.operations.data())},
            collective,
            call,
            call.communicator == 0 ? "" : concat(call.communicator)});
    }
  };
  return columns.table("collectives", for_each, trace.collective_calls.size());
}

}  // namespace warptrace
