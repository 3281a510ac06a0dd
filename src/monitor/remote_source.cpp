#include "monitor/remote_source.h"

#include <algorithm>

#include "protocol/hashing.h"
#include "protocol/jobs.h"
#include "remote/job.h"

namespace warptrace {
namespace {

constexpr Time kEndTimeout = 2 * kSecond;

Time believable(Time time) { return std::clamp<Time>(time, 0, kForever / 4); }

class RemoteSource : public SampleSource {
 public:
  RemoteSource(Machine& machine, const SamplerSettings& settings)
      : job_(machine, machine.agent_command({"sample", to_hex(encode(job_for(settings)))})),
        clock_(settings.clock) {
    const auto first = decode<SampleReport>(job_.wait_for(FrameKind::kRounds));
    driver_ = first.driver_version;
    offset_ = clock_.now() - believable(first.now);
  }

  std::string driver_version() const override { return driver_; }

  // What came before a failure is returned first, and the failure comes again on the next call.
  std::vector<SampleRound> take() override {
    if (failure_) throw Error(*failure_);
    std::vector<SampleRound> rounds;
    try {
      while (take_report(0, rounds)) continue;
    } catch (const Error& error) {
      failure_ = error;
    }
    return rounds;
  }

  std::vector<SampleRound> finish() override {
    job_.close_input();
    std::vector<SampleRound> rounds;
    try {
      const Time deadline = monotonic_time() + kEndTimeout;
      while (monotonic_time() < deadline && take_report(kEndTimeout, rounds)) continue;
      return rounds;
    } catch (const Error&) {
      return rounds;  // it has ended, as it should
    }
  }

 private:
  static SampleJob job_for(const SamplerSettings& settings) {
    return {settings.interval, settings.metrics.to_ullong(), settings.throttle, settings.energy,
            settings.processes};
  }

  bool take_report(Time timeout, std::vector<SampleRound>& rounds) {
    const std::optional<std::string> payload = job_.next(FrameKind::kRounds, timeout);
    if (!payload) return false;
    auto report = decode<SampleReport>(*payload);
    // Two clocks drift apart by seconds a day. Ours is followed, in steps too small to show.
    const Time seen = clock_.now() - believable(report.now);
    offset_ += std::clamp(seen - offset_, -50 * kMicrosecond, 50 * kMicrosecond);
    for (SampleRound& round : report.rounds) {
      for (GpuReading& reading : round)
        reading.sample.time = believable(believable(reading.sample.time) + offset_);
      rounds.push_back(std::move(round));
    }
    return true;
  }

  AgentJob job_;
  TraceClock clock_;
  Time offset_ = 0;
  std::string driver_;
  std::optional<Error> failure_;
};

}  // namespace

std::unique_ptr<SampleSource> sample_remotely(Machine& machine, const SamplerSettings& settings) {
  return std::make_unique<RemoteSource>(machine, settings);
}

}  // namespace warptrace
