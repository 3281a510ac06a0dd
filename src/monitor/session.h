#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "remote/machine.h"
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
  std::vector<std::unique_ptr<Machine>> machines;
  std::string command_line;        // as the user wrote the program, if there is one
  std::optional<Command> program;  // runs on the first machine
};

// Returns the exit status. Throws Error if it cannot start, or cannot go on and runs no program.
int monitor(MonitorRequest request);

}  // namespace warptrace
