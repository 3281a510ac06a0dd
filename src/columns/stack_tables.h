// The exported tables and columns that tell of stacks.
#pragma once

#include <optional>

#include "analysis/trace_view.h"
#include "columns/column.h"

namespace warptrace {

// The row's stack, with the line and the operator that it stands for.
template <class Row, class StackOf>
void add_stack(Columns<Row>& columns, const TraceView& view, StackOf stack_of) {
  const auto line_of = [&view, stack_of](const Row& row) -> const SourceLine& {
    static const SourceLine unknown;
    const Index line = view.call_sites().line_of(std::invoke(stack_of, row));
    return line == kNone ? unknown : view.call_sites().lines()[line];
  };
  columns.add("stack_id", [stack_of](const Row& row) { return known(std::invoke(stack_of, row)); })
      .add("source_file", [line_of](const Row& row) { return known(line_of(row).file); })
      .add("source_line", [line_of](const Row& row) { return known(line_of(row).line); })
      .add("function", [line_of](const Row& row) { return known(line_of(row).function); })
      .add("operator", [&view, stack_of](const Row& row) {
        return known(view.trace().text(view.call_sites().operator_of(std::invoke(stack_of, row))));
      });
}

DataTable frame_table(const TraceView& view);
DataTable stack_sample_table(const TraceView& view);

}  // namespace warptrace
