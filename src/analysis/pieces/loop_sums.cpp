#include "analysis/pieces/loop_sums.h"

#include <algorithm>
#include <functional>

namespace warptrace {
namespace {

double operations_per_step(const Report& report) {
  double operations = 0;
  if (!report.in_steps) return operations;
  for (const DeviceSummary& device : report.in_steps->devices)
    operations += static_cast<double>(device.kernels + device.copies + device.whole_graphs);
  return operations /
         static_cast<double>(std::max<std::uint64_t>(report.in_steps->device_steps, 1));
}

}  // namespace

LoopSums::LoopSums(const ReportDraft& first, StartUp earlier)
    : loop_(first.findings.loop.value_or(LoopSummary())),
      kernels_per_step_(operations_per_step(first.report)) {
  loop_.steps.count = 0;
  loop_.times = {};
  loop_.steps.busy = loop_.steps.unrecorded = 0;
  if (earlier.length == 0) return;
  earlier.findings = std::move(loop_.start_up.findings);
  loop_.start_up = std::move(earlier);
}

bool LoopSums::takes(const ReportDraft& draft) const {
  constexpr double kMostChange = 1.5;
  if (!draft.findings.loop || draft.findings.loop->steps.name != loop_.steps.name) return false;
  const double operations = operations_per_step(draft.report);
  return !loop_.steps.name.empty() || (operations < kernels_per_step_ * kMostChange &&
                                       kernels_per_step_ < operations * kMostChange);
}

void LoopSums::sample_lengths(const Steps& steps) {
  constexpr std::size_t kMaxLengths = std::size_t{1} << 19;
  for (std::size_t step = 0; step < steps.count(); ++step) {
    if (seen_++ % stride_ != 0) continue;
    lengths_.push_back(duration(steps.time(step)));
    if (lengths_.size() < kMaxLengths) continue;
    for (std::size_t at = 0; at < kMaxLengths / 2; ++at) lengths_[at] = lengths_[2 * at];
    lengths_.resize(kMaxLengths / 2);
    stride_ = 2 * stride_ + 1;  // odd, or a loop of two kinds of step would show one
  }
}

void LoopSums::add(const ReportDraft& draft, const TraceView& view) {
  if (!draft.findings.loop || !draft.report.in_steps) return;
  const StepSummary& more = draft.findings.loop->steps;
  StepSummary& steps = loop_.steps;
  findings_.add(draft.findings, more.span, steps.count);
  steps.count += more.count;
  steps.span = hull(steps.span, more.span);
  steps.work_after = more.work_after;
  steps.kernels_after = more.kernels_after;
  accumulate(steps.busy, more.busy);
  accumulate(steps.unrecorded, more.unrecorded);
  accumulate(length_, more.length());
  device_ = view.steps().device();
  sample_lengths(view.steps());
  add_step_times(view, loop_.times);
  totals_.add(*draft.report.in_steps);
  devices_.add(draft.report.in_steps->devices);
  device_steps_ += draft.report.in_steps->device_steps;
  if (const std::optional<CriticalPath>& path = draft.report.critical_path)
    std::ranges::transform(path_, path->parts_in_steps, path_.begin(), std::plus{});
}

Findings LoopSums::finish(Report& report) {
  StepSummary& steps = loop_.steps;
  steps.left_out = duration(steps.span) - length_;
  const Percentiles lengths = percentiles_of(lengths_);
  steps.median = lengths.median;
  steps.p99 = lengths.p99;
  StepDeviation deviation(lengths.median);
  for (const Time length : lengths_) deviation.add(length);
  steps.deviation = deviation.result();
  const auto gpu = std::ranges::find(report.devices, device_, &DeviceSummary::device);
  if (gpu != report.devices.end())
    steps.work_after = std::max<Time>(gpu->span.end - report.origin - steps.span.end, 0);

  WorkInSteps& work = report.in_steps.emplace();
  totals_.move_to(work);
  work.devices = devices_.over_the_stretches();
  work.device_steps = device_steps_;
  if (report.critical_path) report.critical_path->parts_in_steps = path_;
  Findings findings = findings_.result(length_, steps.count);
  findings.loop = loop_;
  return findings;
}

}  // namespace warptrace
