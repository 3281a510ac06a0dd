#pragma once

#include <memory>

#include "target/sampler.h"

namespace warptrace {

// Under WSL2, readings from the Windows side's nvidia-smi.exe. Null elsewhere, or if there is none.
std::unique_ptr<SampleSource> sample_through_windows(const SamplerSettings& settings);

}  // namespace warptrace
