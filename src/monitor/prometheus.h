#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>

#include "trace/sample_round.h"

namespace warptrace {

// The latest readings in Prometheus's text format. Any threads may use it.
class PrometheusPage {
 public:
  void add(const SampleRound& round);
  // Readings from before `oldest` count as missing, for the driver then hangs.
  std::string text(Time oldest) const;

 private:
  mutable std::mutex mutex_;
  std::map<SampledGpu::Key, GpuReading> latest_;
};

}  // namespace warptrace
