#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/error.h"
#include "process/command.h"
#include "trace/recording_file.h"
#include "trace/spool.h"

namespace warptrace {

// One that the flight recorder takes because the job stalled or fell silent.
struct UnaskedSnapshot {
  std::uint32_t number = 0;  // one that has been given before is to be replaced
  std::string cause;         // for the user
  SnapshotCut cut;
};

struct RecordRequest {
  Command command;                            // the collector sees its environment too
  CaptureSettings settings;                   // the recorder fills in the clock and the GPUs
  Time sample_interval = 100 * kMillisecond;  // 0 for no samples
  std::string title;                          // what to call the run, if not by its command
  std::string collector;                      // the library's path, if it is not the installed one
  bool counters = false;
  Time counter_interval = 0;  // 0 for the default
  Time keep = kForever;
  std::uint32_t most_unasked = 5;

  // These stay on the host.
  RecordingFile* file = nullptr;  // the sink, if snapshots can be cut from it
  std::function<void(const UnaskedSnapshot&)> save_unasked;
};

// Hears of things that the user should know before the program ends.
using Announce = std::function<void(std::string_view message)>;

inline std::string recording_stops_here(const Error& error) {
  return std::string(error.what()) +
         ". Recording stops here, the program runs on, and what was saved stays readable. " +
         error.fix();
}

}  // namespace warptrace
