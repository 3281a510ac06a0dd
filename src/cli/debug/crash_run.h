#pragma once

#include <string>

#include "remote/machine.h"

namespace warptrace {

struct CrashRun {
  Command command;
  std::string title;
  std::string cupti;
  std::string output;  // where to keep the recording, if at all
  bool may_run_again = true;
  bool as_json = false;
};

// Runs the program with each launch checked, and reports on stderr. Returns the program's status.
// Throws Error only if it was not started.
ExitStatus run_until_crash(Machine& machine, const CrashRun& run);

}  // namespace warptrace
