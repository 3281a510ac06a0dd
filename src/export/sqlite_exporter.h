#pragma once

#include "columns/column.h"
#include "export/output_file.h"
#include "formats/input.h"

namespace warptrace {

// As a new database. Throws Error.
void export_sqlite(std::span<const DataTable> tables, OutputFile& out, const Progress& progress);

bool looks_like_sqlite_export(std::string_view start);

}  // namespace warptrace
