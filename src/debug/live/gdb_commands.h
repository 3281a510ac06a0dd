// What the debugger is told before the user's first command.
#pragma once

#include <string>
#include <vector>

#include "debug/live/gdb_server.h"
#include "debug/live/session.h"
#include "debug/live/source_mirror.h"

namespace warptrace {

// Null where the debugger runs beside the program.
std::unique_ptr<GdbServer> start_server_if_any(const DebugSession& session, bool as_terminal,
                                               const GdbServer::Print& print);

Command debugger_command(const DebugSession& session, const GdbServer* server);

void add_commands(Command& debugger, const std::vector<std::string>& commands);

struct ProgramLoading {
  std::vector<std::string> preparations;
  std::string symbols;  // for `file`
  SourceMirror mirror;
};

// Uploads what is needed. Throws Error.
ProgramLoading prepare_program(const DebugSession& session, const std::string& word);

// The same for the session's own program, as commands on the debugger's command line.
SourceMirror add_program(Command& debugger, const DebugSession& session);

}  // namespace warptrace
