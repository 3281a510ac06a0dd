#pragma once

#include <string_view>

#include "formats/flat_tables.h"
#include "formats/output_file.h"

namespace warptrace {

// One of the FlatTables, as RFC 4180 has it. Throws Error if the trace has no such table.
void export_csv(const ExportSource& source, std::string_view table, OutputFile& out);

// The parts of that, for rows that come one by one.
std::string csv_header(std::string_view columns);
void append_csv_row(std::string& lines, std::span<const Cell> cells, bool is_terminal);

// The table whose header a file starts with, of this version or an earlier one; or "".
std::string_view csv_table_of(std::string_view start);

}  // namespace warptrace
