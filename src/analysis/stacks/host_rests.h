#pragma once

#include <vector>

#include "analysis/stacks/host_samples.h"

namespace warptrace {

// When a process made no CUDA call because it had nothing to do: it slept, or waited for input that
// none of its other threads was making. A server does that until its next request.
class HostRests {
 public:
  HostRests(const Trace& trace, const HostSamples& samples);

  Time length_in(Index process, Interval stretch) const {
    return by_process_.empty() ? 0 : by_process_[process].length_in(stretch);
  }

 private:
  std::vector<IntervalSet> by_process_;
};

}  // namespace warptrace
