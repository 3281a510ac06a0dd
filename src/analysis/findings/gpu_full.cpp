#include <utility>

#include "analysis/findings/case.h"
#include "base/text.h"
#include "base/units.h"

namespace warptrace {

// It saves nothing, and is there to say why the streams did not overlap.
std::optional<Finding> gpu_full(const Case& facts) {
  const Trace& trace = facts.trace;
  const auto fills_gpu = [&](const Operation& kernel) {
    const Work& work = trace.work_of(kernel);
    const DeviceProperties& gpu = trace.devices[trace.device_of(kernel)].properties;
    const double threads = static_cast<double>(work.grid_x) * work.grid_y * work.grid_z *
                           work.block_x * work.block_y * work.block_z;
    const double room = static_cast<double>(gpu.multiprocessors) * gpu.threads_per_multiprocessor;
    return room > 0 && threads >= room;
  };
  std::vector<Time> held_until(facts.dependencies.edges.empty() ? 0 : trace.operations.size(),
                               -kForever);
  for (const Dependencies::Edge& edge : facts.dependencies.edges) {
    held_until[edge.operation] =
        std::max(held_until[edge.operation], trace.operations[edge.on].end);
  }

  Evidence crowded;
  std::vector<const Operation*> last_kernel(trace.devices.size());
  for (Index index = 0; index < trace.operations.size(); ++index) {
    const Operation& kernel = trace.operations[index];
    if (trace.work_of(kernel).kind != WorkKind::kKernel) continue;
    const Operation* other = std::exchange(last_kernel[trace.device_of(kernel)], &kernel);
    if (other == nullptr || other->stream == kernel.stream || other->call == kernel.call ||
        !fills_gpu(*other))
      continue;
    const Index previous = facts.dependencies.previous[index];
    const Time ready = std::max({submit_time(trace, kernel), other->start,
                                 previous == kNone ? -kForever : trace.operations[previous].end,
                                 held_until.empty() ? -kForever : held_until[index]});
    const Interval wait{ready, std::min(kernel.start, other->end)};
    if (duration(wait) > duration(*other) / 2) crowded.add(wait, other);
  }
  if (crowded.total == 0 || crowded.total < duration(facts.run()) / 5) return std::nullopt;
  return facts.locate(
      crowded,
      {.id = "gpu-full",
       .message = concat(
           count_of(crowded.count, "kernel"),
           " had streams of their own, but waited because another filled the whole GPU, such as ",
           facts.name_of(*crowded.operation)),
       .fix = "More streams will not help: the GPU is in full use. Only faster kernels will.",
       .saving = 0});
}

}  // namespace warptrace
