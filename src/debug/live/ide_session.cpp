#include <atomic>
#include <latch>
#include <mutex>
#include <optional>

#include "base/file.h"
#include "base/system.h"
#include "base/terminal.h"
#include "base/text.h"
#include "debug/live/gdb_words.h"
#include "debug/live/mi_filter.h"
#include "process/caught_signals.h"
#include "process/standard_streams.h"

namespace warptrace {
namespace {

constexpr Time kLookPeriod = 20 * kMillisecond;

// Whole lines to the IDE, from any thread.
class IdeOutput {
 public:
  void write(std::string_view lines) {
    const std::lock_guard lock(mutex_);
    write_bytes(OutputPipe::kStdout, lines);
  }

  void use_terminal(const std::string& path) {
    const std::lock_guard lock(mutex_);
    terminal_.reset();
    try {
      if (!path.empty()) terminal_.emplace(path, File::Mode::kUpdate);
    } catch (const Error& error) {
      tell_user(error.what());
    }
  }

  void print_for_program(std::string_view text) {
    if (text.empty()) return;
    const std::lock_guard lock(mutex_);
    try {
      if (terminal_) return terminal_->write(text);
    } catch (const Error&) {
      terminal_.reset();
    }
    write_bytes(OutputPipe::kStdout, concat("@", mi_quote(text), "\n"));
  }

 private:
  std::mutex mutex_;
  std::optional<File> terminal_;
};

// Calls `take` for each line that `bytes` completes.
void add_bytes(std::string& pending, std::string_view bytes, const auto& take) {
  pending += bytes;
  std::size_t start = 0;
  for (std::size_t end = 0; (end = pending.find('\n', start)) != std::string::npos; start = end + 1)
    take(std::string_view(pending).substr(start, end - start));
  pending.erase(0, start);
}

// Passes the IDE's commands and signals on until the debugger has ended.
ExitStatus pass_commands(RunningProgram& debugger, MiFilter& filter, CaughtSignals& signals) {
  std::string pending;
  std::optional<Time> closed_at;
  for (;;) {
    if (const std::optional<ExitStatus> status = debugger.wait(closed_at ? kLookPeriod : 0))
      return *status;
    const std::optional<CaughtSignal> caught = signals.wait(0);
    if (caught && caught->signal != Signal::kStop) debugger.signal(caught->signal, Reach::kProcess);
    // While the program runs, the debugger does not see the end of its input.
    if (closed_at && monotonic_time() - *closed_at > 10 * kSecond)
      debugger.signal(Signal::kKill, Reach::kJob);
    if (closed_at) continue;
    if (const std::optional<std::string> bytes = read_input(kLookPeriod)) {
      add_bytes(pending, *bytes,
                [&](std::string_view line) { debugger.write(filter.to_debugger(line)); });
    } else {
      debugger.close_input();
      closed_at = monotonic_time();
    }
  }
}

}  // namespace

ExitStatus debug_for_an_ide(const DebugSession& session, const std::string& interpreter,
                            const std::string& terminal) {
  if (!session.target.is_remote()) {
    Command command = debugger_command(session, nullptr);
    command.words.push_back("--interpreter=" + interpreter);
    if (!terminal.empty()) command.words.push_back("--tty=" + terminal);
    add_program(command, session);
    return session.target.start_in_foreground(command)->wait_for_end();
  }

  IdeOutput ide;
  ide.use_terminal(terminal);
  const std::unique_ptr<GdbServer> server = start_server_if_any(
      session, true,
      [&](OutputPipe /*output*/, std::string_view text) { ide.print_for_program(text); });
  Command command = debugger_command(session, server.get());
  command.words.push_back("--interpreter=" + interpreter);
  // Else the program would read and write among the commands.
  if (!server)
    add_commands(command, {R"(set exec-wrapper /bin/sh -c 'exec "$0" "$@" </dev/null >&2')"});
  MiFilter filter(
      {.prepare = [&](const std::string& word) { return prepare_program(session, word); },
       .use_terminal = [&](const std::string& path) { ide.use_terminal(path); },
       .answer = [&](std::string_view lines) { ide.write(lines); }},
      !server, add_program(command, session));

  CaughtSignals signals;
  using Kind = Streams::Kind;
  const std::unique_ptr<RunningProgram> debugger =
      (server ? session.here : session.target)
          .start(command, {.input = Kind::kPipe, .error = Kind::kTerminal});
  std::latch outlets(2);
  const auto relay = [&](OutputPipe output, const std::function<void(std::string_view)>& take) {
    start_background_thread("debugger", [&, output, take] {
      while (const std::optional<std::string> bytes = debugger->read(output, kSecond)) take(*bytes);
      outlets.count_down();
    });
  };
  std::string pending;
  relay(OutputPipe::kStdout, [&](std::string_view bytes) {
    add_bytes(pending, bytes, [&](std::string_view line) { ide.write(filter.to_ide(line)); });
  });
  relay(OutputPipe::kStderr, [&](std::string_view text) { ide.print_for_program(text); });

  ExitStatus status{.code = kExitConnectionLost};
  try {
    status = pass_commands(*debugger, filter, signals);
  } catch (const ConnectionLost& lost) {
    tell_user(lost.what());
  }
  outlets.wait();
  return server ? server->outcome(status) : status;
}

}  // namespace warptrace
