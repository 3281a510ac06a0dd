// What the hardware counters say of a stretch of time, and of each kernel.
#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "analysis/intervals.h"
#include "trace/counters.h"
#include "trace/trace.h"

namespace warptrace {

class CounterMeans {
 public:
  // All that the sample counted happened within `active` of its time.
  void add(const CounterSample& sample, Time active);
  void add(const CounterMeans& more);

  // In the counter's unit.
  std::optional<double> of(std::int32_t CounterSample::* member) const;
  std::uint64_t samples() const { return samples_; }

 private:
  struct Sum {
    double total = 0;
    double time = 0;
  };

  std::vector<Sum> sums_;  // by counter; empty without samples, as for most kernels
  std::uint64_t samples_ = 0;
};

// By device, of the samples that lie within its span. Each is a mean already, so none is cut.
std::vector<CounterMeans> mean_counters(const Trace& trace, const std::vector<Interval>& spans);

// What holds a kernel back.
enum class Bound : std::uint8_t { kMemory, kCompute, kMixed, kLatency, kGrid };

constexpr std::string_view name_of(Bound bound) {
  constexpr std::string_view kNames[] = {"memory", "compute", "mixed", "latency", "grid"};
  return kNames[static_cast<std::size_t>(bound)];
}

// Percentages of the GPU's peaks.
struct KernelLimits {
  double memory = 0;
  double compute = 0;  // of the busiest among the issue slots, the tensor pipe and the FP64 pipe
  Bound bound = Bound::kMixed;

  bool is_at_a_limit() const { return bound == Bound::kMemory || bound == Bound::kCompute; }
  bool is_far_from_both() const { return bound == Bound::kLatency || bound == Bound::kGrid; }
};

// Nothing if the samples are too few, or lack the counters that it takes.
std::optional<KernelLimits> limits_of(const CounterMeans& kernel);

// Launches that are pooled. Those that cannot fill the GPU are kept apart, or the others' good
// figures would hide them.
struct KernelPool {
  StringId name = 0;
  bool has_small_grid = false;

  auto operator<=>(const KernelPool&) const = default;
};

KernelPool pool_of(const Trace& trace, const Operation& kernel);

// For each pool, the samples in which nothing else ran.
struct KernelCounters {
  KernelCounters(const Trace& trace, Interval window);

  CounterMeans of(StringId name) const;

  std::map<KernelPool, CounterMeans> by_pool;
};

}  // namespace warptrace
