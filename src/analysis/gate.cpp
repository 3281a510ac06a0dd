#include "analysis/gate.h"

#include <algorithm>

#include "trace/call_kind.h"

namespace warptrace {
namespace {

double kernel_time_of(const WorkSummary& work) {
  double total = 0;
  for (const DeviceSummary& device : work.devices) {
    // The kernels of a whole graph are not recorded one by one.
    total += static_cast<double>(device.whole_graphs > 0
                                     ? device.busy - device.copy_time + device.copy_kernel_overlap
                                     : device.kernel_sum);
  }
  return total;
}

double launch_calls_of(const WorkSummary& work) {
  double count = 0;
  for (const CallTotal& calls : work.calls) {
    const CallKind kind = classify_call(calls.name);
    if (launches_kernels(kind)) count += static_cast<double>(calls.count);
  }
  return count;
}

double kernels_of(const WorkSummary& work) {
  double count = 0;
  for (const DeviceSummary& device : work.devices)
    count += static_cast<double>(device.kernels + device.whole_graphs);
  return count;
}

}  // namespace

std::optional<GatedFigure> gated_figure(Gate gate, const Diff& diff, const Report& before,
                                        const Report& after) {
  if (gate == Gate::kMemory) {
    if (!diff.peak_memory) return std::nullopt;
    return GatedFigure{"peak memory", static_cast<double>(diff.peak_memory->before),
                       static_cast<double>(diff.peak_memory->after)};
  }
  if (gate == Gate::kTime && diff.steps) {
    return GatedFigure{"the step", static_cast<double>(diff.steps->before.mean()),
                       static_cast<double>(diff.steps->after.mean())};
  }
  if (gate == Gate::kTime)
    return GatedFigure{"the span", static_cast<double>(diff.span_before),
                       static_cast<double>(diff.span_after)};

  const bool has_calls = launch_calls_of(before) > 0 && launch_calls_of(after) > 0;
  const auto launches_of = has_calls ? launch_calls_of : kernels_of;
  const auto total_of = gate == Gate::kKernels ? kernel_time_of : launches_of;
  const auto for_one_round = [&](const Report& report, std::uint64_t iterations) {
    return diff.steps && report.in_steps
               ? total_of(*report.in_steps) / static_cast<double>(report.in_steps->device_steps)
               : total_of(report) / static_cast<double>(report.devices.size() * iterations);
  };
  const Iterations counts = diff.iterations.value_or(Iterations{"", 1, 1});
  return GatedFigure{gate == Gate::kKernels ? "the kernel time" : "the number of launches",
                     for_one_round(before, counts.before), for_one_round(after, counts.after)};
}

}  // namespace warptrace
