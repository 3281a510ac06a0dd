#pragma once

#include <memory>

#include "remote/machine.h"
#include "target/sampler.h"

namespace warptrace {

// Under WSL2, readings from the Windows side's nvidia-smi.exe. Null elsewhere, or if there is none.
std::unique_ptr<SampleSource> sample_through_windows(Machine& machine,
                                                     const SamplerSettings& settings);

}  // namespace warptrace
