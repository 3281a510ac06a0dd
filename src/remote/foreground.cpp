#include "remote/foreground.h"

#include <atomic>
#include <utility>

#include "base/file.h"
#include "base/system.h"
#include "base/terminal.h"
#include "base/text.h"
#include "remote/machine.h"

namespace warptrace {
namespace {

using Kind = Streams::Kind;

constexpr Time kLookPeriod = 10 * kMillisecond;
constexpr Time kRelayPeriod = 100 * kMillisecond;
constexpr Time kSilentWait = 2 * kSecond;

// Behind a pipe, most programs hold their output back and draw no progress bars.
Streams streams_like_ours(const Platform& target) {
  Streams streams{.input = Kind::kPipe, .window = window_size()};
  const std::string stdout_identity = output_identity(Output::kStdout);
  if (!stdout_identity.empty() && stdout_identity == output_identity(Output::kStderr))
    streams.error = Kind::kWithOutput;
  if (target.is_windows()) return streams;
  if (terminal_style(Output::kStderr).is_terminal) streams.error = Kind::kTerminal;
  if (terminal_style(Output::kStdout).is_terminal) {
    streams.output = Kind::kTerminal;
    if (has_keyboard()) streams.input = Kind::kTerminal;
  }
  return streams;
}

bool asks_to_end(Signal signal) {
  return signal == Signal::kInterrupt || signal == Signal::kTerminate ||
         signal == Signal::kHangUp || signal == Signal::kQuit;
}

// Linux keeps 8 bits of a status, and no failure may turn into 0.
int fit_into_a_byte(const ExitStatus& status) {
  constexpr std::pair<std::string_view, int> kLikeSignals[] = {
      {"STATUS_CONTROL_C_EXIT", 2},    {"STATUS_ILLEGAL_INSTRUCTION", 4},
      {"STATUS_BREAKPOINT", 5},        {"STATUS_STACK_BUFFER_OVERRUN", 6},
      {"STATUS_HEAP_CORRUPTION", 6},   {"STATUS_INTEGER_DIVIDE_BY_ZERO", 8},
      {"STATUS_ACCESS_VIOLATION", 11}, {"STATUS_STACK_OVERFLOW", 11}};
  for (const auto& [name, signal] : kLikeSignals) {
    if (name == status.signal_name) return 128 + signal;
  }
  return (status.code & 0xFF) == 0 ? 1 : status.code & 0xFF;
}

}  // namespace

struct RemoteForeground::Relay {
  std::unique_ptr<RunningProgram> program;
  std::atomic<bool> is_over = false;
  std::atomic<int> open_outlets = 2;

  void pass_input() const {
    while (!is_over) {
      const std::optional<std::string> bytes = read_input(kRelayPeriod);
      if (!bytes || (!bytes->empty() && !program->write(*bytes))) break;
    }
    program->close_input();
  }

  void forward_output(OutputPipe output) {
    bool has_failed = false;
    while (!is_over) {
      const std::optional<std::string> bytes = program->read(output, kRelayPeriod);
      if (!bytes) break;
      const std::error_code error = try_write_bytes(output, *bytes);
      if (!error) continue;
      // The program only sees a closed pipe, and may have written all that it had by then.
      if (error != std::errc::broken_pipe && !std::exchange(has_failed, true))
        tell_user(FileError("write", "the program's output", error).with_fix());
      program->stop_reading(output);
    }
    if (output == OutputPipe::kStdout) close_stdout();
    --open_outlets;
  }
};

RemoteForeground::RemoteForeground(Connection& connection, Command command, bool with_side_channel)
    : connection_(connection),
      streams_(streams_like_ours(connection.hello().platform)),
      relay_(std::make_shared<Relay>()),
      is_side_channel_open_(with_side_channel) {
  streams_.side_channel = with_side_channel;
  const std::string terminal = environment("TERM");
  if (!terminal.empty() &&
      (streams_.output == Kind::kTerminal || streams_.error == Kind::kTerminal))
    command.environment.emplace(command.environment.begin(), "TERM", terminal);
  relay_->program = connection.start(command, streams_);
  follow_keyboard();
  start_background_thread("stdin", [relay = relay_] { relay->pass_input(); });
  for (const OutputPipe output : {OutputPipe::kStdout, OutputPipe::kStderr})
    start_background_thread("output", [relay = relay_, output] { relay->forward_output(output); });
}

RemoteForeground::~RemoteForeground() { relay_->is_over = true; }

// The program's own terminal does the echoing and the editing of lines.
void RemoteForeground::follow_keyboard() {
  keyboard_.reset();
  if (streams_.input == Kind::kTerminal && !status_) keyboard_.emplace();
}

std::optional<std::string> RemoteForeground::read_side_channel(Time timeout) {
  std::optional<std::string> bytes = relay_->program->read(OutputPipe::kSideChannel, timeout);
  is_side_channel_open_ = bytes.has_value();
  return bytes;
}

void RemoteForeground::stop_reading_side_channel() {
  relay_->program->stop_reading(OutputPipe::kSideChannel);
}

void RemoteForeground::wait(Time timeout) {
  if (const auto caught = signals_.wait(std::min(timeout, kLookPeriod))) pass_on(*caught);
  if (status_) return;
  status_ = look_for_end();
  if (status_) keyboard_.reset();
}

void RemoteForeground::pass_on(const CaughtSignal& caught) {
  RunningProgram& program = *relay_->program;
  if (caught.signal == Signal::kWindowChange) return program.resize(window_size());
  saw_ctrl_c_ |= caught.signal == Signal::kInterrupt && caught.is_from_keyboard;
  if (asks_to_end(caught.signal) && (ended_at_ || connection_.is_silent())) {
    is_impatient_ = true;
    return connection_.abandon(ended_at_ ? "you did not wait for the rest" : "it had gone silent");
  }
  program.signal(caught.signal, caught.reach);
  if (caught.signal == Signal::kStop) {
    keyboard_.reset();
    connection_.suspend();
    CaughtSignals::stop_ourselves();
  } else if (caught.signal == Signal::kContinue) {
    connection_.resume();
    follow_keyboard();
    program.resize(window_size());
  }
}

std::optional<ExitStatus> RemoteForeground::look_for_end() {
  // In this order, so that a loss that has ended the outlets is seen below.
  const bool has_all_come = !is_side_channel_open_ && (relay_->open_outlets == 0 || is_impatient_);
  std::optional<ExitStatus> status;
  try {
    status = relay_->program->wait(0);
  } catch (const ConnectionLost& lost) {
    if (!has_all_come) return std::nullopt;
    loss_ = lost.what();
    tell_user(concat(lost.what(), ". The agent there ends the program, if it still runs."));
    return ExitStatus{.code = kExitConnectionLost, .by_ctrl_c = is_impatient_ && saw_ctrl_c_};
  }
  if (!status) return std::nullopt;
  if (has_all_come) return as_our_own(replacement_.value_or(*status));
  ended_at_ = ended_at_.value_or(monotonic_time());
  if (is_side_channel_open_ && monotonic_time() - *ended_at_ > kSilentWait &&
      !std::exchange(said_that_we_wait_, true)) {
    tell_user("the program has ended; receiving the rest of its trace (Ctrl+C stops waiting)");
  }
  return std::nullopt;
}

ExitStatus RemoteForeground::as_our_own(ExitStatus status) const {
  status.by_ctrl_c = saw_ctrl_c_ && (status.signal_name == "SIGINT" ||
                                     status.signal_name == "STATUS_CONTROL_C_EXIT");
  if (kWindows || (status.code >= 0 && status.code <= 0xFF)) return status;
  if (!status.by_ctrl_c) {
    tell_user(concat("the program ended with status ", static_cast<std::uint32_t>(status.code),
                     status.signal_name.empty() ? "" : concat(" (", status.signal_name, ")")));
  }
  status.code = fit_into_a_byte(status);
  return status;
}

}  // namespace warptrace
