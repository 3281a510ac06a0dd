#pragma once

#include <memory>
#include <optional>
#include <string>

#include "process/caught_signals.h"
#include "process/foreground_program.h"
#include "process/standard_streams.h"
#include "remote/connection.h"

namespace warptrace {

// A program on a target, made to feel as if it ran here: it has our streams, a terminal where we
// have one, and our signals, Ctrl+Z included.
class RemoteForeground : public ForegroundProgram {
 public:
  // Throws Error if it cannot be started.
  RemoteForeground(Connection& connection, Command command, bool with_side_channel);
  RemoteForeground(const RemoteForeground&) = delete;
  RemoteForeground& operator=(const RemoteForeground&) = delete;
  ~RemoteForeground() override;

  void wait(Time timeout) override;
  // Set once all its output is here too.
  const std::optional<ExitStatus>& status() const override { return status_; }

  // The side channel is the caller's to read. status() waits for its end.
  std::optional<std::string> read_side_channel(Time timeout);
  void stop_reading_side_channel();

  // For a program that stands for another, whose status is then the one that counts.
  void replace_status(const ExitStatus& status) { replacement_ = status; }

  // What the user was told, if the connection was lost.
  const std::optional<std::string>& loss() const { return loss_; }

 private:
  struct Relay;

  void pass_on(const CaughtSignal& caught);
  void follow_keyboard();
  std::optional<ExitStatus> look_for_end();
  ExitStatus as_our_own(ExitStatus status) const;

  Connection& connection_;
  CaughtSignals signals_;
  Streams streams_;
  std::shared_ptr<Relay> relay_;
  std::optional<RawKeyboard> keyboard_;
  bool is_side_channel_open_;
  bool saw_ctrl_c_ = false;
  bool is_impatient_ = false;  // the user does not want to wait for the target any longer
  std::optional<Time> ended_at_;
  bool said_that_we_wait_ = false;
  std::optional<ExitStatus> replacement_;
  std::optional<ExitStatus> status_;
  std::optional<std::string> loss_;
};

}  // namespace warptrace
