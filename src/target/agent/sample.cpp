#include <algorithm>

#include "process/standard_streams.h"
#include "protocol/hashing.h"
#include "protocol/jobs.h"
#include "target/agent/jobs.h"
#include "target/sampler.h"

namespace warptrace::agent {

int sample(const Arguments& arguments) try {
  if (arguments.size() != 1) throw Error("sample takes a job");
  const auto job = decode<SampleJob>(from_hex(arguments.front()));
  const TraceClock clock = TraceClock::start();
  Sampler sampler({job.interval, clock, job.metrics, job.throttle, job.energy, job.processes});
  sampler.wait_until_started();
  const auto send = [&](std::vector<SampleRound> rounds) {
    const SampleReport report{clock.now(), sampler.driver_version(), std::move(rounds)};
    write_bytes(OutputPipe::kStdout, Frame{FrameKind::kRounds, encode(report)}.bytes());
  };
  send({});
  while (read_input(std::clamp(job.interval / 4, 20 * kMillisecond, 100 * kMillisecond))) {
    if (std::vector<SampleRound> rounds = sampler.take(); !rounds.empty()) send(std::move(rounds));
  }
  send(sampler.finish());
  return 0;
} catch (const Error& error) {
  write_bytes(OutputPipe::kStdout, failure_frame(error).bytes());
  return 1;
}

}  // namespace warptrace::agent
