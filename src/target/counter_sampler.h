#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "nvidia/pm_library.h"
#include "trace/batch_builder.h"
#include "trace/spool.h"

namespace warptrace {

// NVIDIA's metrics behind the counters, the most needed first.
std::span<const pm::Wish> wished_metrics();

// Reads the GPUs' counters on a thread of its own: with CUPTI's PM sampling, or else the few that
// NVML gives to any user, as means over a quarter of a second. Nobody waits for that thread
// without a time limit.
class CounterSampler {
 public:
  struct Settings {
    CaptureSettings capture;
    bool uses_cupti = false;
    Time interval = 0;  // of PM sampling; 0 for the default
    bool uses_nvml = false;
  };

  // With CUPTI, it returns once sampling has begun or failed, so that no kernel is missed.
  explicit CounterSampler(Settings settings);
  CounterSampler(const CounterSampler&) = delete;
  CounterSampler& operator=(const CounterSampler&) = delete;
  ~CounterSampler();

  // Keeps the samples from now on, with their times on that clock.
  void begin(const TraceClock& clock);

  // Adds the samples and the notices since the last call. Returns what the user should hear now.
  std::vector<std::string> drain(BatchBuilder& builder);

  // Reads the rest, and frees the counters for other programs.
  void stop();

  struct Shared;

 private:
  std::shared_ptr<Shared> shared_;
};

}  // namespace warptrace
