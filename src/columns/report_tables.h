#pragma once

#include <cstddef>
#include <vector>

#include "analysis/report.h"
#include "columns/column.h"

namespace warptrace {

struct ReportTable : DataTable {
  int place_on_screen = 0;     // 0 is the main one
  std::size_t total_rows = 0;  // including those that were not asked for
};

// The first `max_rows` of each of the totals, in the order of the JSON.
std::vector<ReportTable> report_tables(const WorkSummary& work, std::size_t max_rows = SIZE_MAX);

// The same in the order in which screens show them.
std::vector<ReportTable> tables_for_screen(const WorkSummary& work, std::size_t max_rows);

Columns<Finding> finding_columns();
void add_evidence(Columns<Finding>& columns);

}  // namespace warptrace
