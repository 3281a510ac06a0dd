#include "analysis/loop_summary.h"

#include <algorithm>
#include <cmath>

namespace warptrace {

void StepDeviation::add(Time length) {
  const double excess = std::min(static_cast<double>(length) - median, median);
  count += 1;
  sum += excess;
  squares += excess * excess;
}

double StepDeviation::result() const {
  return count < 2 ? 0 : std::sqrt(std::max(squares - sum * sum / count, 0.0) / (count - 1));
}

StartUp split_start_up(const TraceView& view, Interval span) {
  const Trace& trace = view.trace();
  const IntervalSet& preparing = view.code_preparation().all();
  Coverage busy;
  Time working = 0;
  for (const Operation& operation : trace.operations) {
    if (operation.start >= span.end) break;
    const Interval more = busy.add(std::max(operation.start, span.start),
                                   std::clamp(operation.end, span.start, span.end));
    working += duration(more) - preparing.length_in(more);
  }
  const PreparationTimes code = view.code_preparation().times_in(span);
  const Time host = duration(span) - code.total() - working;
  const HostSamples& samples = view.host_samples();
  Time imports = 0;
  samples.for_each(samples.main_thread(view.steps().process()), span,
                   [&](const StackSample& sample, Time part) {
                     if (samples.is_importing(sample) && !preparing.contains(sample.start))
                       accumulate(imports, part);
                   });
  imports = std::clamp<Time>(imports, 0, std::max<Time>(host, 0));
  return {duration(span),
          {code.compiling, code.autotuning, code.loading, host - imports, working, imports}};
}

void add_step_times(const TraceView& view, StepTimes& times) {
  const Steps& steps = view.steps();
  const Time origin = view.trace().origin;
  for (std::size_t step = 0; step < steps.count(); ++step) {
    const Interval time = steps.time(step);
    times.add({time.start - origin, time.end - origin}, steps.lengths().median);
  }
}

LoopSummary summarize_loop(const TraceView& view, const std::vector<DeviceSummary>& in_steps) {
  const Trace& trace = view.trace();
  const Steps& steps = view.steps();
  const Interval span = steps.time();
  StepDeviation deviation(steps.lengths().median);
  for (std::size_t step = 0; step < steps.count(); ++step)
    deviation.add(duration(steps.time(step)));
  StepSummary summary{.count = steps.count(),
                      .span = {span.start - trace.origin, span.end - trace.origin},
                      .median = steps.lengths().median,
                      .p99 = steps.lengths().p99,
                      .deviation = deviation.result(),
                      .found_by = steps.found_by(),
                      .name = steps.name(),
                      .are_requests = steps.are_requests()};
  const auto device = std::ranges::find(in_steps, steps.device(), &DeviceSummary::device);
  if (device != in_steps.end()) {
    summary.busy = std::min(device->busy, duration(span));
    summary.unrecorded = device->unrecorded;
  }
  // A pause in every step is part of it, but not one that is longer than steps are.
  IntervalSet long_pauses;
  for (const Pause& pause : trace.pauses) {
    if (trace.process_of(pause) == steps.process() && duration(pause) / 2 > summary.median)
      long_pauses.add(pause.start, pause.end);
  }
  summary.left_out = std::min(long_pauses.length_in(span), summary.unrecorded);
  summary.unrecorded -= summary.left_out;
  Coverage kernels;
  for (const Operation& later : starting_in(trace.operations, {span.end, kForever})) {
    if (trace.device_of(later) != steps.device()) continue;
    summary.work_after = std::max(summary.work_after, later.end - span.end);
    if (computes(trace.work_of(later).kind)) kernels.add(later.start, later.end);
  }
  summary.kernels_after = kernels.total();
  LoopSummary loop{std::move(summary), split_start_up(view, view.start_up())};
  add_step_times(view, loop.times);
  return loop;
}

}  // namespace warptrace
