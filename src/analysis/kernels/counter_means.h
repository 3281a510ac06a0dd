// What the hardware counters say of a stretch of time, and of each kernel.
#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <unordered_map>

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
  std::array<double, kCounters.size()> sums_{};
  std::array<double, kCounters.size()> times_{};
  std::uint64_t samples_ = 0;
};

// Of the samples that lie within `span`. Each is a mean already, so none is cut.
CounterMeans mean_counters(const Trace& trace, Index device, Interval span);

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

// For each kernel's name, the samples in which nothing else ran, pooled over its launches.
struct KernelCounters {
  KernelCounters(const Trace& trace, Interval window);

  CounterMeans of(StringId name) const {
    const auto found = by_name.find(name);
    return found == by_name.end() ? CounterMeans() : found->second;
  }

  std::unordered_map<StringId, CounterMeans> by_name;
};

}  // namespace warptrace
