#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "process/running_program.h"

namespace warptrace {

// The program, ssh or wsl.exe, whose stdin and stdout lead to a shell and then to the agent.
class Transport {
 public:
  static constexpr Streams kStreams = {.input = Streams::Kind::kPipe};

  // `label` names the target in messages.
  Transport(std::unique_ptr<RunningProgram> program, std::string label);

  RunningProgram& program() { return *shared_->program; }
  const std::string& label() const { return label_; }

  // The next line of its stdout, or nothing at the end. A long wait is explained to the user.
  std::optional<std::string> next_line();
  // As RunningProgram::read, starting with what next_line has left.
  std::optional<std::string> read(Time timeout);

  // The last lines on its stderr, joined. If it is ending, that is waited for.
  std::string stderr_tail();
  // Returns its stderr so far, and starts afresh.
  std::string take_errors();

 private:
  struct Shared {
    std::unique_ptr<RunningProgram> program;
    std::mutex mutex;
    std::condition_variable changed;
    std::string errors;
    bool errors_have_ended = false;
  };

  void show_why_we_wait();

  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
  std::string label_;
  std::string unread_;
  std::string shown_;
};

}  // namespace warptrace
