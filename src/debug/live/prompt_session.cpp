#include "base/terminal.h"
#include "debug/live/gdb_commands.h"
#include "process/child_process.h"
#include "process/standard_streams.h"

namespace warptrace {
namespace {

void add_script(Command& debugger, const std::vector<std::string>& commands) {
  debugger.words.emplace_back("-batch");
  add_commands(debugger, commands);
  // In a Fortran or Rust frame, the status would not parse.
  add_commands(debugger, {"set confirm off",
                          "with language c -- quit !$_isvoid($_exitcode) ? $_exitcode"
                          " : !$_isvoid($_exitsignal) ? 128 + $_exitsignal : 0"});
}

}  // namespace

ExitStatus debug_at_the_prompt(const DebugSession& session,
                               const std::vector<std::string>& commands) {
  const bool is_watched =
      terminal_style(Output::kStdout).is_terminal && terminal_style(Output::kStderr).is_terminal;
  const std::unique_ptr<GdbServer> server = start_server_if_any(session, is_watched, write_bytes);
  Command debugger = debugger_command(session, server.get());
  add_program(debugger, session);
  if (!commands.empty()) add_script(debugger, commands);
  // With a server we keep our stdout, for the program's output.
  if (server) return server->outcome(ChildProcess(debugger).wait_for_end());
  return session.target.start_in_foreground(debugger)->wait_for_end();
}

}  // namespace warptrace
