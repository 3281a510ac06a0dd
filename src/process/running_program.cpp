#include "process/running_program.h"

#include <algorithm>

#include "base/system.h"

namespace warptrace {

Captured capture(RunningProgram& program, Time limit, const std::function<void()>& meanwhile) {
  constexpr std::size_t kMaxKept = std::size_t{64} << 20;
  const Time started = monotonic_time();
  const auto time_left = [&] { return std::max<Time>(limit - (monotonic_time() - started), 0); };
  const auto read_into = [&](std::string& kept, OutputPipe from, Time timeout) {
    const std::optional<std::string> piece = program.read(from, timeout);
    if (piece) kept.append(*piece, 0, kMaxKept - kept.size());
    return piece ? std::optional(piece->size()) : std::nullopt;
  };
  Captured captured;
  std::optional<std::size_t> output = 0;
  std::optional<std::size_t> errors = 0;
  while ((output || errors) && time_left() > 0) {
    meanwhile();
    const Time pause = output > 0U || errors > 0U ? 0 : 5 * kMillisecond;
    if (output) output = read_into(captured.output, OutputPipe::kStdout, pause);
    if (errors) errors = read_into(captured.errors, OutputPipe::kStderr, output ? 0 : pause);
  }
  do {
    meanwhile();
    captured.status = program.wait(std::min(time_left(), 50 * kMillisecond));
  } while (!captured.status && time_left() > 0);
  if (!captured.status) program.signal(Signal::kKill, Reach::kJob);
  return captured;
}

}  // namespace warptrace
