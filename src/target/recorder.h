#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/child_process.h"
#include "trace/spool.h"
#include "trace/wtr_writer.h"

namespace warptrace {

struct RecordRequest {
  std::vector<std::string> command;
  CaptureSettings settings;                   // the recorder fills in the clock and the GPUs
  Time sample_interval = 100 * kMillisecond;  // 0 for no samples
  std::string title;                          // what to call the run, if not by its command
};

// Hears of things that the user should know before the program ends.
using Announce = std::function<void(std::string_view message)>;

// Runs the program with the collector in it and in all its descendants, and moves their chunks to
// `sink`. If that fails, recording stops and the program runs on. Throws Error only if the program
// was not started.
ExitStatus record_program(RecordRequest request, ChunkSink& sink, const Announce& announce);

}  // namespace warptrace
