#pragma once

#include "formats/export_source.h"
#include "formats/output_file.h"

namespace warptrace {

// All of the FlatTables, as a new database. Throws Error.
void export_sqlite(const ExportSource& source, OutputFile& out);

bool looks_like_sqlite_export(std::string_view start);

}  // namespace warptrace
