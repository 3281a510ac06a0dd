#pragma once

#include <memory>

#include "remote/machine.h"
#include "target/sampler.h"

namespace warptrace {

// Readings from the agent on another machine, with their times moved onto the settings' clock.
// Throws Error if NVML does not work there.
std::unique_ptr<SampleSource> sample_remotely(Machine& machine, const SamplerSettings& settings);

}  // namespace warptrace
