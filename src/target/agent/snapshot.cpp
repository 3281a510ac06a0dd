#include "base/text.h"
#include "process/standard_streams.h"
#include "target/agent/jobs.h"
#include "target/snapshots/exchange.h"
#include "target/snapshots/job_finder.h"

namespace warptrace::agent {

int snapshot(const Arguments& arguments) try {
  const auto pid = parse_number<std::uint32_t>(arguments.size() == 2 ? arguments[0] : "");
  const auto length = parse_number<Time>(arguments.size() == 2 ? arguments[1] : "");
  if (!pid || !length) throw Error("snapshot takes a process id and a duration, or 0 for each");
  File file = ask_for_snapshot(find_job(*pid).folder, *length);
  std::string block(std::size_t{1} << 20, '\0');
  while (const std::size_t count = file.read(block)) {
    if (!write_bytes(OutputPipe::kStdout, {block.data(), count})) return 1;
  }
  return 0;
} catch (const Error& error) {
  write_bytes(OutputPipe::kStderr, error.with_fix());  // the host says it, line by line
  return 1;
}

}  // namespace warptrace::agent
