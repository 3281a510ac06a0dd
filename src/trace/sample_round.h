#pragma once

#include <string>
#include <utility>
#include <vector>

#include "trace/batch_builder.h"

namespace warptrace {

struct SampledGpu {
  std::int32_t index = 0;  // as nvidia-smi numbers it
  std::string name;
  std::string uuid;
  std::string host;  // as the user named it; "" for this machine

  // What tells it from the others.
  using Key = std::pair<std::string, std::int32_t>;
  Key key() const { return {host, index}; }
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

// Of the GPUs of one machine.
using SampleRound = std::vector<GpuReading>;

// Also describes the GPUs, so that each chunk stands alone.
void add_round(BatchBuilder& builder, const SampleRound& round);

// The stream that stands for the GPU in the builder's current batch.
Index stream_naming(BatchBuilder& builder, const SampledGpu& gpu);

}  // namespace warptrace
