#pragma once

#include <bitset>
#include <memory>
#include <string>
#include <vector>

#include "base/clock.h"
#include "trace/metrics.h"
#include "trace/sample_round.h"

namespace warptrace {

struct SamplerSettings {
  Time interval = 0;
  TraceClock clock;
  std::bitset<kMetrics.size()> metrics = ~0ULL;
  bool throttle = true;
  bool energy = true;
  bool processes = true;

  bool wants(std::int32_t Sample::* member) const { return metrics[index_of(member)]; }
};

// Where rounds of readings come from.
class SampleSource {
 public:
  virtual ~SampleSource() = default;

  virtual std::string driver_version() const = 0;
  // Those since the last call. Throws Error if there will be no more.
  virtual std::vector<SampleRound> take() = 0;
  // The rest, with a last look at the energy counters.
  virtual std::vector<SampleRound> finish() { return take(); }
};

// Reads NVML on threads of its own: one on a fixed beat for the quick calls, and one for the slow
// ones. Nobody ever waits for them, so a GPU that hangs the driver cannot hang us.
class Sampler : public SampleSource {
 public:
  explicit Sampler(const SamplerSettings& settings);
  Sampler(const Sampler&) = delete;
  Sampler& operator=(const Sampler&) = delete;
  ~Sampler() override;

  // Throws Error if NVML does not work here.
  void wait_until_started() const;

  std::string driver_version() const override;
  std::vector<SampleRound> take() override;
  std::vector<SampleRound> finish() override;

  struct Shared;

 private:
  std::shared_ptr<Shared> shared_;
};

}  // namespace warptrace
