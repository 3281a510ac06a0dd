#pragma once

#include <cstdint>
#include <memory>

#include "process/running_program.h"

namespace warptrace {

// A program that we start on this machine and talk to. For one that takes our place in the
// foreground, see ChildProcess.
//
//   Subprocess sort({.words = {"sort"}}, {.input = Streams::Kind::kPipe});
//   sort.write("b\na\n");
//   sort.close_input();
//   const Captured sorted = capture(sort, 5 * kSecond);
class Subprocess : public RunningProgram {
 public:
  enum class Job : std::uint8_t {
    kItsOwn,    // away from our terminal and its Ctrl+C
    kOurs,      // it can use our terminal, and gets the signals sent to our job
    kShielded,  // it can use our terminal, but ignores those signals
  };

  // Throws Error if the program cannot be started. If we are killed, it is ended too; Linux also
  // does that when the thread that started it ends.
  explicit Subprocess(const Command& command, const Streams& streams = {}, Job job = Job::kItsOwn);
  Subprocess(const Subprocess&) = delete;
  Subprocess& operator=(const Subprocess&) = delete;
  ~Subprocess() override;

  std::uint32_t pid() const;

  bool write(std::string_view bytes) override;
  void close_input() override;
  std::optional<std::string> read(OutputPipe output, Time timeout) override;
  void stop_reading(OutputPipe output) override;
  // Only a job of its own is reached as a whole. That works also after the program itself has
  // ended.
  void signal(Signal signal, Reach reach) override;
  void resize(WindowSize window) override;
  std::optional<ExitStatus> wait(Time timeout) override;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Runs it with an empty stdin. Throws Error if it cannot be started.
inline Captured run_and_capture(const Command& command, Time limit) {
  Subprocess program(command);
  return capture(program, limit);
}

// Tells a child which of its handles is the side channel.
constexpr const char* kSideChannelVariable = "WARPTRACE_SIDE_CHANNEL";

}  // namespace warptrace
