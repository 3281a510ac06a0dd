#include "target/stacks/python_sampler.h"

namespace warptrace {

PythonSampler::PythonSampler(const CaptureSettings& /*settings*/) {}
PythonSampler::~PythonSampler() = default;
void PythonSampler::set_traced(const std::vector<std::uint32_t>& /*pids*/) {}
void PythonSampler::set_paused(bool /*is_paused*/) {}
void PythonSampler::drain(BatchBuilder& /*builder*/) {}

}  // namespace warptrace
