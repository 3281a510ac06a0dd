// The exported tables and columns that tell of stacks.
#pragma once

#include <optional>

#include "analysis/trace_view.h"
#include "columns/column.h"

namespace warptrace {

// The row's stack, with the line and the operator that it stands for.
template <class Row, class StackOf>
void add_stack(Columns<Row>& columns, const TraceView& view, StackOf stack_of) {
  const auto of_line = [&view, stack_of](auto member) {
    return [&view, stack_of, member](const Row& row) {
      const CallSites& sites = view.call_sites();
      const Index line = sites.line_of(std::invoke(stack_of, row));
      return line == kNone ? std::nullopt : known(sites.lines()[line].*member);
    };
  };
  columns.add("stack_id", [stack_of](const Row& row) { return known(std::invoke(stack_of, row)); })
      .add("source_file", of_line(&SourceLine::file))
      .add("source_line", of_line(&SourceLine::line))
      .add("function", of_line(&SourceLine::function))
      .add("operator", [&view, stack_of](const Row& row) {
        return known(view.trace().text(view.call_sites().operator_of(std::invoke(stack_of, row))));
      });
}

DataTable frame_table(const TraceView& view);
DataTable stack_sample_table(const TraceView& view);

}  // namespace warptrace
