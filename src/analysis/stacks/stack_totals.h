// GPU time and idle time by stack, from which the tables of lines and operators are made.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "analysis/trace_view.h"

namespace warptrace {

// What the host had to do with one gap in a GPU's work.
struct GapSides {
  // The host took long to launch the next work, and the samples tell why. It may be empty.
  Interval awaited;
  StackId launch = 0;
  StackId last_call = 0;  // in or before the awaited part, for want of samples
  Index thread = kNone;   // whose samples those are
  StackId of_rest = 0;    // what follows the awaited part goes to this one
};
// `next` ends the gap. Nothing if its launch is unknown.
std::optional<GapSides> sides_of_gap(const TraceView& view, Interval gap, const Operation& next);

// Each gap in a GPU's work goes to what the host was doing: a long one to the lines that were
// sampled in it, or else to the call before it, and a short one to the launch that ended it.
TimeByStack idle_time_by_stack(const TraceView& view);

// These are rows as those of totals.h.

struct LineTotal : SourceLine {
  Time gpu_time = 0;
  std::uint64_t operations = 0;
  std::optional<Time> idle_time;  // unknown if a selection has left out work
  Time in_backward_pass = 0;      // of the GPU time

  static std::vector<LineTotal> of(const TraceView& view);
  std::string key() const;
  Time weight() const { return gpu_time + idle_time.value_or(0); }
  void add(const LineTotal& more);
};

// Its times are its own, without those of the operators that it calls.
struct OperatorTotal {
  std::string name;
  std::uint64_t count = 0;
  Time gpu_time = 0;
  Time host_time = 0;
  std::uint64_t operations = 0;
  std::uint64_t estimated = 0;  // of the count, with their host time

  static std::vector<OperatorTotal> of(const TraceView& view);
  std::string key() const { return name; }
  auto weight() const { return std::pair(gpu_time, host_time); }
  void add(const OperatorTotal& more);
};

}  // namespace warptrace
