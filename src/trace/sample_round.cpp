#include "trace/sample_round.h"

#include <algorithm>

namespace warptrace {

Index stream_naming(BatchBuilder& builder, const SampledGpu& gpu) {
  if (std::ranges::count(builder.rows().devices, gpu.index, &DeviceProperties::ordinal) == 0) {
    builder.rows().devices.push_back(
        {.ordinal = gpu.index, .name = builder.string(gpu.name), .uuid = builder.string(gpu.uuid)});
  }
  return builder.stream({.device = gpu.index, .id = kNone});
}

void add_round(BatchBuilder& builder, const SampleRound& round) {
  Batch& rows = builder.rows();
  for (const auto& [gpu, sample, processes, processes_are_new] : round) {
    const Index stream = stream_naming(builder, gpu);
    rows.samples.emplace_back(sample).stream = stream;
    if (!processes_are_new) continue;
    for (const SampledProcess& process : processes) {
      ProcessSample& row = rows.process_samples.emplace_back(process.sample);
      row.time = sample.time;
      row.stream = stream;
      row.name = builder.string(process.name);
    }
  }
}

}  // namespace warptrace
