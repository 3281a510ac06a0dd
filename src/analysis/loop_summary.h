// What a report says of a program's loop. It holds no rows of the trace, so it outlives it.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/findings/finding.h"
#include "analysis/steps/step_times.h"
#include "analysis/trace_view.h"

namespace warptrace {

struct StepSummary {
  std::uint64_t count = 0;
  Interval span;        // from the trace's origin
  Time left_out = 0;    // of the span: long pauses, and what lies between the steps of pieces
  Time unrecorded = 0;  // of the steps, on the loop's GPU
  Time median = 0;
  Time p99 = 0;
  double deviation =
      0;  // standard, of a step's length; a stall is no noise, and counts as twice the median
  Time busy = 0;           // of the loop's GPU, in all steps together
  Time work_after = 0;     // from their end to that GPU's last operation
  Time kernels_after = 0;  // the part of that in which a kernel ran
  std::string_view found_by;
  std::string name;
  bool are_requests = false;
  std::string file;  // if the report covers several

  Time length() const { return duration(span) - left_out; }
  Time mean() const { return per_step(length()); }
  Time per_step(Time total) const { return total / static_cast<Time>(count); }
};

constexpr std::array<std::string_view, 6> kStartUpPartNames = {
    "compiling", "autotuning", "loading", "host", "gpu", "imports"};

// All that lies before the steady steps, the first steps included.
struct StartUp {
  Time length = 0;
  std::array<Time, kStartUpPartNames.size()> parts{};  // they add up to the length
  std::vector<Finding> findings;                       // the largest saving first
};

struct LoopSummary {
  StepSummary steps;
  StartUp start_up;
  StepTimes times;

  std::optional<TimedStep> typical_step() const { return times.typical(steps.median); }

  // So few steps say less about a run than the start-up that took longer than all of them.
  bool start_up_leads() const {
    constexpr std::uint64_t kFewSteps = 8;
    return steps.count < kFewSteps && start_up.length > steps.length() &&
           !start_up.findings.empty();
  }
};

// What any stretch before the steps went on. It leaves the findings empty.
StartUp split_start_up(const TraceView& view, Interval span);

// Gives StepSummary::deviation.
struct StepDeviation {
  explicit StepDeviation(Time its_median) : median(static_cast<double>(its_median)) {}

  void add(Time length);
  double result() const;

  double median;
  double count = 0;
  double sum = 0;
  double squares = 0;
};

void add_step_times(const TraceView& view, StepTimes& times);

// The view must have steps. `in_steps` are its devices during them. It leaves the findings empty.
LoopSummary summarize_loop(const TraceView& view, const std::vector<DeviceSummary>& in_steps);

}  // namespace warptrace
