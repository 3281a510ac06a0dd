#pragma once

#include "analysis/memory/memory_summary.h"
#include "columns/report_tables.h"

namespace warptrace {

Columns<LineShare> owner_columns();

// The first `max_rows` lines that hold a GPU's memory at its peak.
ReportTable owner_table(const GpuMemory& gpu, std::size_t max_rows = SIZE_MAX);

// For exports: each of PyTorch's allocations, each change of the totals, and all GPUs' owners.
DataTable tensor_table(const TraceView& view);
DataTable memory_level_table(const TraceView& view);
DataTable all_owners_table(const TraceView& view, const MemorySummary* if_not_its_own);

}  // namespace warptrace
