#pragma once

#include <optional>

#include "trace/trace.h"

namespace warptrace {

// From data/analysis/gpu_rates.csv. Rates are dense multiply-adds per SM and cycle.
struct GpuRates {
  double fp32 = 0;
  double tf32 = 0;  // 0 if it has no such tensor cores
  double fp16 = 0;
  // How many times as long as an aligned product one takes. 0 if that was not measured.
  double slowdown_at_2_bytes = 0;
  double slowdown_at_4_bytes = 0;
};

// Nothing for a GPU that the table does not know.
std::optional<GpuRates> rates_of(const Trace& trace, Index device);

}  // namespace warptrace
