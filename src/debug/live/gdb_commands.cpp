#include "debug/live/gdb_commands.h"

#include "base/system.h"
#include "base/text.h"
#include "debug/live/gdb_words.h"

namespace warptrace {
namespace {

// The debugger starts the program through $SHELL, and its quoting is a POSIX shell's.
Command in_setting(const DebugSession& session, const std::string& tool) {
  Command command = session.setting;
  command.words = {tool};
  if (session.target.is_remote()) command.environment.emplace_back("SHELL", "/bin/sh");
  return command;
}

}  // namespace

std::unique_ptr<GdbServer> start_server_if_any(const DebugSession& session, bool as_terminal,
                                               const GdbServer::Print& print) {
  if constexpr (!kWindows) {
    if (!session.route.server.empty()) {
      return start_gdb_server(session.target, in_setting(session, session.route.server),
                              as_terminal, print);
    }
  }
  return nullptr;
}

Command debugger_command(const DebugSession& session, const GdbServer* server) {
  Command debugger = server != nullptr ? Command{.words = {session.route.debugger}}
                                       : in_setting(session, session.route.debugger);
  debugger.words.emplace_back("-q");
  if (!session.reads_init_files) debugger.words.emplace_back("-nx");
  // A kernel in a library has no address until that is loaded.
  add_commands(debugger, {"set breakpoint pending on"});
  if (server != nullptr) {
    add_commands(debugger, {"set debug-file-directory", "set remotetimeout 60",
                            "target extended-remote " + server->address()});
  }
  return debugger;
}

void add_commands(Command& debugger, const std::vector<std::string>& commands) {
  for (const std::string& command : commands)
    debugger.words.insert(debugger.words.end(), {"-ex", command});
}

ProgramLoading prepare_program(const DebugSession& session, const std::string& word) {
  const Debuggee program = session.place(word);
  if (!session.route.server.empty()) {
    return {.preparations = {"set remote exec-file " + program.there},
            .symbols = program.here.empty() ? "target:" + program.there : program.here};
  }
  ProgramLoading loading{.symbols = program.there};
  if (!program.here.empty()) {
    loading.mirror =
        mirror_sources(session.target, session.route.debugger, program.here, program.there);
  }
  if (!loading.mirror.root.empty())
    loading.preparations.push_back("set substitute-path / " + gdb_join({loading.mirror.root}));
  return loading;
}

SourceMirror add_program(Command& debugger, const DebugSession& session) {
  if (session.program.empty()) return {};
  ProgramLoading loading = prepare_program(session, session.program.front());
  add_commands(debugger, loading.preparations);
  add_commands(debugger,
               {"file " + gdb_join({loading.symbols}),
                "set args " + gdb_join({session.program.begin() + 1, session.program.end()})});
  return std::move(loading.mirror);
}

}  // namespace warptrace
