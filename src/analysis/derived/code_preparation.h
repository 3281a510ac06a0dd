#pragma once

#include <array>
#include <vector>

#include "analysis/derived/dependencies.h"
#include "analysis/intervals.h"
#include "analysis/stacks/host_samples.h"

namespace warptrace {

// Parts of a stretch of host time. They do not overlap.
struct PreparationTimes {
  Time compiling = 0;
  Time autotuning = 0;
  Time loading = 0;

  Time total() const { return compiling + autotuning + loading; }
  void add(const PreparationTimes& more);
};

// When the host was getting code ready instead of running it. Only loading is recorded. A compiler
// makes no CUDA call, so it shows in the stack samples, or else as a silence just before generated
// code is loaded. An autotuner
// loads code, times a few launches at a time between two events, and then stops doing so.
class CodePreparation {
 public:
  CodePreparation(const Trace& trace, const Dependencies& dependencies, const HostSamples& samples);

  PreparationTimes times_in(Interval stretch) const;
  const IntervalSet& autotuning() const { return autotuning_; }
  const IntervalSet& all() const { return all_; }

 private:
  IntervalSet loading_;
  IntervalSet loading_or_compiling_;
  IntervalSet autotuning_;
  IntervalSet all_;
};

}  // namespace warptrace
