#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/error.h"
#include "process/command.h"
#include "trace/spool.h"

namespace warptrace {

struct RecordRequest {
  Command command;                            // the collector sees its environment too
  CaptureSettings settings;                   // the recorder fills in the clock and the GPUs
  Time sample_interval = 100 * kMillisecond;  // 0 for no samples
  std::string title;                          // what to call the run, if not by its command
  std::string collector;                      // the library's path, if it is not the installed one
  bool counters = false;
  Time counter_interval = 0;  // 0 for the default
};

// Hears of things that the user should know before the program ends.
using Announce = std::function<void(std::string_view message)>;

inline std::string recording_stops_here(const Error& error) {
  return std::string(error.what()) +
         ". Recording stops here, the program runs on, and what was saved stays readable. " +
         error.fix();
}

}  // namespace warptrace
