#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/target/target_options.h"
#include "target/sampler.h"

namespace warptrace {

struct Endpoint {
  std::string address;
  std::uint16_t port = 0;
};

struct MonitorRequest {
  SamplerSettings sampling;  // the monitor fills in the clock
  Time duration = kForever;
  std::string output;
  std::optional<Endpoint> prometheus;
  std::vector<std::string> program;  // runs on the first machine
  TargetOptions target;
};

// Returns the exit status. Throws Error if it cannot start, or cannot go on and runs no program.
int monitor(MonitorRequest request);

}  // namespace warptrace
