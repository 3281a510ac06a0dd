#include "columns/stack_tables.h"

#include "analysis/demangle.h"
#include "columns/event_columns.h"
#include "columns/words.h"

namespace warptrace {

DataTable frame_table(const TraceView& view) {
  using Row = Numbered<CallFrame>;
  const Trace& trace = view.trace();
  const auto text = [&trace](StringId CallFrame::* member) {
    return [&trace, member](const Row& row) { return known(trace.text(row.*member)); };
  };
  const auto for_each = [&trace](const auto& take) {
    for (Index index = 1; index < trace.frames.size(); ++index) take({trace.frames[index], index});
  };
  return Columns<Row>()
      .add("id", &Row::number)
      .add("caller_id", [](const Row& row) { return known(row.caller); })
      .add("kind", [](const Row& row) { return word_for(row.kind); })
      .add("function", [&trace](const Row& row) { return demangle(trace.text(row.function)); })
      .add("source_file", text(&CallFrame::file))
      .add("source_line", [](const Row& row) { return known(row.line); })
      .add("source", text(&CallFrame::source))
      .add("module", text(&CallFrame::module))
      .add("address", [](const Row& row) { return known(row.address); })
      .table("frames", for_each, trace.frames.size());
}

DataTable stack_sample_table(const TraceView& view) {
  const Trace& trace = view.trace();
  Columns<StackSample> columns;
  columns.add("state", [](const StackSample& row) { return word_for(row.state); })
      .add("activity", [&view](const StackSample& row) {
        return kActivityNames[static_cast<std::size_t>(view.host_samples().activity_of(row))];
      });
  add_span(columns, trace);
  add_place(columns, trace);
  columns.add("own_pid", &StackSample::pid);
  add_stack(columns, view, &StackSample::stack);
  const auto for_each = [&view](const auto& take) {
    for (const StackSample& sample : view.trace().stack_samples) {
      if (const std::optional<StackSample> part = view.scope().clip(sample)) take(*part);
    }
  };
  return columns.table("stack_samples", for_each, trace.stack_samples.size());
}

}  // namespace warptrace
