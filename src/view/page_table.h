#pragma once

#include <functional>

#include "base/json_writer.h"
#include "columns/report_tables.h"
#include "report/wording.h"

namespace warptrace {

constexpr std::size_t kMaxPageRows = 1000;

template <class Row>
ReportTable first_rows(const Columns<Row>& columns, std::string_view name,
                       const std::vector<Row>& rows) {
  return {columns.table(name, std::span(rows).first(std::min(rows.size(), kMaxPageRows))), 0,
          rows.size()};
}

// Adds the member "facts".
void write_facts(JsonWriter& json, const Facts& facts);

// Adds a table's members to the current object. `write_more` adds to a row's what is not in its
// cells, such as where a click leads.
void write_page_table(JsonWriter& json, const ReportTable& table,
                      const std::function<void(std::size_t row)>& write_more);

}  // namespace warptrace
