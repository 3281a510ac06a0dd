#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/nanoseconds.h"

namespace warptrace {

struct Command {
  std::vector<std::string> words;
  std::vector<std::pair<std::string, std::string>> environment;  // on top of our own
};

struct ExitStatus {
  int code = 0;             // as a shell reports it: 128 + signal after a fatal signal
  std::string signal_name;  // "SIGSEGV", or "" after a normal exit
  bool by_ctrl_c = false;
};

// Returns the code to exit with. After Ctrl+C it ends us by the same signal instead, since only
// that makes a shell stop the script or loop that we are in.
int pass_on(const ExitStatus& status);

// A program run in the foreground as if we were not there: it shares our terminal and standard
// streams, and every signal meant for it arrives exactly once. While one exists, those signals
// cannot end us.
class ChildProcess {
 public:
  // Throws Error if the program cannot be started.
  explicit ChildProcess(const Command& command);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  // Gives up our stdin and stdout, so that a pipe closes when the program closes it.
  static void leave_streams_to_it();

  // Passes signals on for up to `timeout`; returns early when something happens.
  void wait(Time timeout);

  // Set once the program has ended.
  const std::optional<ExitStatus>& status() const;

  // Whether the ended program left background jobs behind. Daemons do not count.
  bool has_background_jobs() const;

  // Whether we were asked to stop after the program had ended.
  bool interrupted() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace warptrace
