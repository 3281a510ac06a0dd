#pragma once

#include <string>
#include <vector>

#include "trace/batch_builder.h"

namespace warptrace {

struct SampledGpu {
  std::int32_t index = 0;  // as nvidia-smi numbers it
  std::string name;
  std::string uuid;
};

struct SampledProcess {
  ProcessSample sample;
  std::string name;
};

// One GPU at one moment.
struct GpuReading {
  SampledGpu gpu;
  Sample sample;
  std::vector<SampledProcess> processes;
  bool processes_are_new = false;  // they are listed less often than the rest is read
};

using SampleRound = std::vector<GpuReading>;

// Also describes the GPUs, so that each chunk stands alone.
void add_round(BatchBuilder& builder, const SampleRound& round);

}  // namespace warptrace
