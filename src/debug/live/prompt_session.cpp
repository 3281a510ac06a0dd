#include "base/child_process.h"
#include "base/standard_streams.h"
#include "base/terminal.h"
#include "debug/live/gdb_commands.h"

namespace warptrace {

ExitStatus debug_at_the_prompt(const DebugSession& session,
                               const std::vector<std::string>& commands) {
  const bool is_watched =
      terminal_style(Output::kStdout).is_terminal && terminal_style(Output::kStderr).is_terminal;
  const std::unique_ptr<GdbServer> server = start_server_if_any(session, is_watched, write_bytes);
  Command debugger = debugger_command(session, server.get());
  add_program(debugger, session);
  if (!commands.empty()) {
    debugger.words.emplace_back("-batch");
    add_commands(debugger, commands);
    add_commands(debugger, {"quit !$_isvoid($_exitcode) ? $_exitcode"
                            " : !$_isvoid($_exitsignal) ? 128 + $_exitsignal : 0"});
  }
  // With a server we keep our stdout, for the program's output.
  if (server) return ChildProcess(debugger).wait_for_end();
  return session.target.start_in_foreground(debugger)->wait_for_end();
}

}  // namespace warptrace
