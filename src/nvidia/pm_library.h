// The libraries behind PM sampling, and what their refusals mean.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "nvidia/cupti.h"
#include "nvidia/pm_sampling_abi.h"

namespace warptrace::pm {

constexpr CudaVersion kOldestCupti{.major = 12, .minor = 6};
constexpr std::uint32_t kOldestGpu = 75;

// The cause and the fix. Where several programs compete for the counters, the status is a generic
// one, so any unknown status names that cause too.
Error refusal(Status status);

// Of what is older than the limits above.
Error gpu_is_too_old();
Error cupti_is_too_old();

using Bytes = std::vector<std::uint8_t>;

// Metrics that the hardware counts at once.
struct OnePass {
  std::vector<const char*> metrics;
  std::vector<std::size_t> wishes;  // for each metric, the index of the wish that it fulfils
  Bytes config;
};

// The names of one metric on different chips, the best first.
using Wish = std::vector<const char*>;

class Profiler {
 public:
  // Throws Error if this CUPTI cannot sample. It needs no driver.
  explicit Profiler(const cupti::Functions& cupti);

  template <class Parameters>
  Status attempt(Parameters& parameters, const char* function = Parameters::kFunction) const {
    return find(function)(&parameters);
  }

  // Returns the parameters with their results. Throws Error.
  template <class Parameters>
  Parameters call(Parameters parameters, const char* function = Parameters::kFunction) const {
    if (const Status status = attempt(parameters, function); status != Status::kSuccess)
      throw refusal(status);
    return parameters;
  }

  // As many of the wishes as fit, the earlier ones first. Without `availability`, it assumes that
  // the GPU has all of the chip's counters.
  OnePass fit_into_one_pass(const char* chip, const Bytes& availability,
                            std::span<const Wish> wishes) const;

 private:
  using Function = Status (*)(void* parameters);
  Function find(const char* function) const;
  Bytes config_for(const char* chip, const Bytes& availability,
                   const std::vector<const char*>& metrics) const;

  Library cupti_;
};

}  // namespace warptrace::pm
