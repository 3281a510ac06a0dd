#include "target/stacks/python_sampler.h"

namespace warptrace {

PythonSampler::PythonSampler(const CaptureSettings& /*settings*/) {}
PythonSampler::~PythonSampler() = default;
void PythonSampler::set_traced(const std::vector<std::uint32_t>& /*pids*/) {}
void PythonSampler::drain(BatchBuilder& /*builder*/) {}

}  // namespace warptrace
