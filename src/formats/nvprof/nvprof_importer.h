#pragma once

#include "formats/sqlite/database.h"
#include "trace/batch_sink.h"

namespace warptrace {

void import_nvprof(SqliteReader& database, BatchSink& sink);

}  // namespace warptrace
