#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "protocol/frame.h"
#include "remote/machine.h"

namespace warptrace {

// One of the agent's jobs that talks in frames over its stdin and stdout; see protocol/jobs.h.
class AgentJob {
 public:
  AgentJob(Machine& machine, const Command& command);

  // False once it reads no more. next() then says why.
  bool send(const Frame& frame) { return program_->write(frame.bytes()); }
  void close_input() { program_->close_input(); }

  // The payload of its next frame, or nothing if none came in time. Throws Error if it reports a
  // failure, sends another kind, or has ended.
  std::optional<std::string> next(FrameKind kind, Time timeout);
  std::string wait_for(FrameKind kind);

 private:
  std::string label_;
  std::unique_ptr<RunningProgram> program_;
  FrameScanner scanner_;
};

}  // namespace warptrace
