#pragma once

#include <string_view>

#include "columns/column.h"
#include "export/output_file.h"
#include "formats/input.h"

namespace warptrace {

// As RFC 4180 has it.
std::string csv_header(const DataTable& table);
void export_csv_rows(const DataTable& table, OutputFile& out, const Progress& progress);
// For rows that come one by one.
void append_csv_row(std::string& lines, std::span<const Cell> cells, bool is_terminal);

// The table whose header a file starts with, of this version or an earlier one; or "".
std::string_view csv_table_of(std::string_view start);

}  // namespace warptrace
