#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/nanoseconds.h"
#include "process/command.h"

namespace warptrace {

// What a program writes to. The side channel is a third pipe, for programs of our own whose stdout
// and stderr belong to the user; see process/standard_streams.h.
enum class OutputPipe : std::uint8_t { kStdout, kStderr, kSideChannel };
inline constexpr std::array kOutputPipes = {OutputPipe::kStdout, OutputPipe::kStderr,
                                            OutputPipe::kSideChannel};

struct WindowSize {
  std::uint16_t columns = 80;
  std::uint16_t rows = 24;
};

// Where a program's streams lead.
struct Streams {
  enum class Kind : std::uint8_t {
    kNull,
    kPipe,
    // All streams of this kind share one terminal, which is read as the first output among them,
    // and leaves line breaks as they are. On Windows it is a pipe.
    kTerminal,
    kWithOutput,  // for stderr: stdout's pipe, which keeps their order
    kOurs,        // only on this machine
  };

  Kind input = Kind::kNull;
  Kind output = Kind::kPipe;
  Kind error = Kind::kPipe;
  bool side_channel = false;
  WindowSize window;
};

// A program that we talk to, on this machine or on another. Destroying it kills the program and
// its job, if it still runs. The input, each output and the rest may be used by different threads.
class RunningProgram {
 public:
  virtual ~RunningProgram() = default;

  // Waits until it has room for all. False once it reads no more.
  virtual bool write(std::string_view bytes) = 0;
  virtual void close_input() = 0;

  // What has come: "" if nothing did in time, and nothing at the end. An output ends with the
  // program at the latest, even if a daemon keeps it open.
  virtual std::optional<std::string> read(OutputPipe output, Time timeout) = 0;
  // Its next write there fails, as when the reader of a pipe has gone.
  virtual void stop_reading(OutputPipe output) = 0;

  virtual void signal(Signal signal, Reach reach) = 0;
  virtual void resize(WindowSize window) = 0;

  // Nothing if it still runs after `timeout`.
  virtual std::optional<ExitStatus> wait(Time timeout) = 0;
};

struct Captured {
  std::optional<ExitStatus> status;  // nothing if it was killed for taking too long
  std::string output;
  std::string errors;

  bool succeeded() const { return status && status->code == 0; }
};

// Keeps the first 64 MiB of its stdout and of its stderr, until it ends or `limit` has passed.
// `meanwhile` is called often, and may throw.
Captured capture(
    RunningProgram& program, Time limit, const std::function<void()>& meanwhile = [] {});

}  // namespace warptrace
