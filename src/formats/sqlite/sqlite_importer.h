#pragma once

#include <string_view>

#include "formats/input.h"
#include "trace/batch_sink.h"

namespace warptrace {

bool looks_like_sqlite(std::string_view start);

// For one that looks like SQLite: whether it has a profiler's tables, or may have had.
bool is_profiler_database(Input& input);

// Tells Nsight Systems' files from nvprof's by their tables.
void import_sqlite(Input& input, BatchSink& sink);

}  // namespace warptrace
