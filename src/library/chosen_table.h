#pragma once

#include <string>
#include <vector>

#include "columns/trace_tables.h"
#include "export/arrow_batch.h"

namespace warptrace {

// One of trace_tables() and some of its columns, of whichever view.
class ChosenTable {
 public:
  // No columns are all. Throws Error, with the names that there are, for one that is unknown.
  ChosenTable(const std::string& name, const std::vector<std::string>& columns);

  const std::vector<Column>& columns() const { return columns_; }
  bool is_about_whole_run() const { return is_about_whole_run_; }

  std::optional<ArrowBatch> batch_of(const std::vector<DataTable>& tables,
                                     std::uint64_t max_bytes = UINT64_MAX) const {
    return make_arrow_batch(tables[table_], indices_, max_bytes);
  }

 private:
  std::size_t table_;
  std::vector<std::size_t> indices_;
  std::vector<Column> columns_;
  bool is_about_whole_run_;
};

}  // namespace warptrace
