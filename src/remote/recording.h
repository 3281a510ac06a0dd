#pragma once

#include "protocol/record_request.h"
#include "remote/connection.h"
#include "trace/wtr_writer.h"

namespace warptrace {

// As Machine::record. The request names the collector by its path on the target. Only whole chunks
// whose checksums hold reach the sink.
ExitStatus record_remotely(Connection& connection, const RecordRequest& request, ChunkSink& sink,
                           const Announce& announce);

}  // namespace warptrace
