#pragma once

#include <string>
#include <vector>

#include "analysis/report.h"
#include "analysis/trace_view.h"
#include "columns/column.h"
#include "columns/row_ids.h"

namespace warptrace {

// A view as plain tables: its selected events, and what is derived from them. docs/export.md lists
// their columns. Nothing is computed until a table's rows are asked for. The findings are
// those of `report`, or without one the view's own. Ids are given for a piece.
std::vector<DataTable> trace_tables(const TraceView& view, const Report* report = nullptr,
                                    const RowIds* given = nullptr);

std::vector<std::string> trace_table_names();

// Of a recording in pieces, such a table is taken from the last, and any other from each.
bool is_about_whole_run(const DataTable& table);

}  // namespace warptrace
