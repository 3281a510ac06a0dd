#pragma once

#include <string_view>

#include "formats/export_source.h"
#include "formats/output_file.h"

namespace warptrace {

// One of the FlatTables, as RFC 4180 has it. Throws Error if the trace has no such table.
void export_csv(const ExportSource& source, std::string_view table, OutputFile& out);

}  // namespace warptrace
