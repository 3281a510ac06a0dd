// How many kernels run at each moment. Stored, that would take two rows for each kernel, so its
// readers get the changes as a stream.
#pragma once

#include <cstddef>
#include <functional>
#include <queue>
#include <vector>

#include "trace/trace.h"

namespace warptrace {

// For one GPU. Its functions call visit(time, kernels that run from then on) for each change.
class RunningKernels {
 public:
  // In order of their start.
  void add(const Operation& kernel, auto&& visit) {
    if (duration(kernel) == 0) return;
    end_until(kernel.start, visit);
    ends_.push(kernel.end);
    visit(kernel.start, ends_.size());
  }

  void finish(auto&& visit) { end_until(kForever, visit); }

 private:
  void end_until(Time now, auto&& visit) {
    for (; !ends_.empty() && ends_.top() <= now; ends_.pop()) visit(ends_.top(), ends_.size() - 1);
  }

  std::priority_queue<Time, std::vector<Time>, std::greater<>> ends_;
};

// Calls visit(device, time, count) for each change on any GPU. Each GPU's are in order of time.
void for_each_running_count(const Trace& trace, const auto& visit) {
  std::vector<RunningKernels> gpus(trace.devices.size());
  const auto on = [&visit](Index device) {
    return [&visit, device](Time time, std::size_t count) { visit(device, time, count); };
  };
  for (const Operation& operation : trace.operations) {
    if (trace.work_of(operation).kind != WorkKind::kKernel) continue;
    const Index device = trace.device_of(operation);
    gpus[device].add(operation, on(device));
  }
  for (Index device = 0; device < gpus.size(); ++device) gpus[device].finish(on(device));
}

}  // namespace warptrace
