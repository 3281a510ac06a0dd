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

// Whether a file starts with the header of one of our tables, of this version or an earlier one.
bool looks_like_csv_export(std::string_view start);

}  // namespace warptrace
