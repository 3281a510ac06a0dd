#pragma once

#include "protocol/record_request.h"
#include "trace/wtr_writer.h"

namespace warptrace {

// Runs the program with the collector in it and in all its descendants, and moves their chunks to
// `sink`. If that fails, recording stops and the program runs on. Throws Error only if the program
// was not started.
ExitStatus record_program(RecordRequest request, ChunkSink& sink, const Announce& announce);

}  // namespace warptrace
