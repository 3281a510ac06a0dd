// What to run, and how it ended.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace warptrace {

// How the error ends when a command's program is not found.
constexpr std::string_view kNoSuchProgram = "no such program";

using Variables = std::vector<std::pair<std::string, std::string>>;

struct Command {
  std::vector<std::string> words;  // the first is looked for on the command's own PATH
  Variables environment;           // on top of our own
  std::string directory;           // where it starts, if not where we are
};

struct ExitStatus {
  int code = 0;             // as a shell reports it: on Linux, 128 + signal after a fatal signal
  std::string signal_name;  // "SIGSEGV", "STATUS_ACCESS_VIOLATION", or "" after a normal exit
  bool by_ctrl_c = false;
};

// Returns the code to exit with. After Ctrl+C it ends us by the same signal instead, since only
// that makes a shell stop the script or loop that we are in.
int pass_on(const ExitStatus& status);

// Any of Linux's signals, by its number there. On Windows, kInterrupt is Ctrl+C, kQuit is
// Ctrl+Break, the other three that end a process do so at once, and the rest do nothing.
enum class Signal : std::uint8_t {
  kHangUp = 1,
  kInterrupt = 2,
  kQuit = 3,
  kKill = 9,
  kTerminate = 15,
  kContinue = 18,
  kStop = 19,
  kWindowChange = 28,
};

// Who gets a signal: the process alone, as from `kill`, or its descendants too, as from a terminal.
enum class Reach : std::uint8_t { kProcess, kJob };

}  // namespace warptrace
