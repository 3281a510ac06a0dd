#include "remote/job.h"

#include "base/text.h"
#include "base/unicode.h"
#include "remote/connection.h"

namespace warptrace {

AgentJob::AgentJob(Machine& machine, const Command& command)
    : label_(machine.about().label),
      program_(machine.start(command, {.input = Streams::Kind::kPipe})) {}

std::optional<std::string> AgentJob::next(FrameKind kind, Time timeout) {
  std::optional<Frame> frame = scanner_.next_from([&]() -> std::optional<std::string> {
    std::optional<std::string> bytes = program_->read(OutputPipe::kStdout, timeout);
    if (bytes) return bytes->empty() ? std::nullopt : std::move(bytes);
    const Captured rest = capture(*program_, 5 * kSecond);
    const ExitStatus status = rest.status.value_or(ExitStatus{});
    throw Error(
        concat("the agent on ", label_, " has ended with ",
               status.signal_name.empty() ? concat("status ", status.code) : status.signal_name,
               rest.errors.empty() ? "" : ": ", elide(printable(trim(rest.errors)), 400)));
  });
  if (!frame) return std::nullopt;
  if (frame->kind == FrameKind::kFailure) throw error_from(label_, frame->payload);
  if (frame->kind != kind) throw Error(concat("the agent on ", label_, " talks nonsense"));
  return std::move(frame->payload);
}

std::string AgentJob::wait_for(FrameKind kind) {
  for (;;) {
    if (std::optional<std::string> payload = next(kind, kForever)) return *std::move(payload);
  }
}

}  // namespace warptrace
