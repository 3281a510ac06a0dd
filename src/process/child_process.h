#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "process/foreground_program.h"

namespace warptrace {

// A program run in the foreground as if we were not there: it shares our terminal and standard
// streams, and every signal meant for it arrives exactly once. While one exists, those signals
// cannot end us.
class ChildProcess : public ForegroundProgram {
 public:
  // Throws Error if the program cannot be started.
  explicit ChildProcess(const Command& command);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess() override;

  // Gives up our stdin and stdout, so that a pipe closes when the program closes it.
  static void leave_streams_to_it();

  std::uint32_t pid() const;
  void wait(Time timeout) override;
  const std::optional<ExitStatus>& status() const override;

  // Whether the ended program left background jobs behind. Daemons do not count.
  bool has_background_jobs() const;

  // Whether we, and so the program, were asked to stop while it ran.
  bool was_asked_to_stop() const;

  // Whether we were asked to stop after the program had ended.
  bool interrupted() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace warptrace
