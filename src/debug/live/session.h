#pragma once

#include <functional>
#include <string>
#include <vector>

#include "debug/live/route.h"

namespace warptrace {

// A program, once it is where it can run.
struct Debuggee {
  std::string there;
  std::string here;  // "" unless it was uploaded
};

struct DebugSession {
  Machine& here;
  Machine& target;
  Route route;
  Command setting;                   // the program's folder and environment
  std::vector<std::string> program;  // as it was typed; an IDE may name it later instead
  // Uploads it if need be. Throws Error.
  std::function<Debuggee(const std::string&)> place;
  bool reads_init_files = true;
};

// Both return the status to exit with, and throw Error if the debugger cannot be started.

// With `commands`, runs those and ends.
ExitStatus debug_at_the_prompt(const DebugSession& session,
                               const std::vector<std::string>& commands);

// Speaks GDB's machine interface on our stdin and stdout. The program's output goes to `terminal`,
// if the IDE has made one.
ExitStatus debug_for_an_ide(const DebugSession& session, const std::string& interpreter,
                            const std::string& terminal);

}  // namespace warptrace
