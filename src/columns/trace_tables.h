#pragma once

#include <vector>

#include "analysis/trace_view.h"
#include "columns/column.h"

namespace warptrace {

// A view as plain tables: its selected events, and what is derived from them. docs/export.md lists
// their columns. Nothing is computed until a table's rows are asked for.
std::vector<DataTable> trace_tables(const TraceView& view);

}  // namespace warptrace
