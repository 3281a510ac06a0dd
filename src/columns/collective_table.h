#pragma once

#include "analysis/trace_view.h"
#include "columns/column.h"
#include "columns/row_ids.h"

namespace warptrace {

// A row for each kernel that communicates.
DataTable collective_table(const TraceView& view, const RowIds& ids);

}  // namespace warptrace
