#pragma once

#include <string_view>

#include "formats/input.h"
#include "trace/batch_sink.h"

namespace warptrace {

bool looks_like_sqlite(std::string_view start);

// Tells Nsight Systems' files from nvprof's by their tables.
void import_sqlite(Input& input, BatchSink& sink);

}  // namespace warptrace
