#pragma once

#include <vector>

#include "analysis/stacks/host_samples.h"

namespace warptrace {

// Whether awaited input comes from outside, and is not what the other threads were busy making.
constexpr bool is_outside_input(Time awaiting, Time others_busy) {
  return others_busy < awaiting / 2;
}

// When a process made no CUDA call because it had nothing to do: it slept, or waited for input that
// none of its other threads was making. A server does that until its next request, and a process
// that trains never.
class HostRests {
 public:
  HostRests(const Trace& trace, const HostSamples& samples);

  Time length_in(Index process, Interval stretch) const {
    return by_process_.empty() ? 0 : by_process_[process].length_in(stretch);
  }
  // What was sampled in the silences that hold those rests.
  void add_to(HostProfile& profile, const HostSamples& samples, Index process, Interval span) const;

 private:
  struct Silence : Interval {
    Index process;
    Index thread;
  };

  std::vector<Silence> silences_;
  std::vector<IntervalSet> by_process_;
};

}  // namespace warptrace
