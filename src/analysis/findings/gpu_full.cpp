#include <utility>

#include "analysis/findings/occupancy.h"
#include "analysis/findings/rule_context.h"
#include "base/text.h"
#include "base/units.h"

namespace warptrace {

// It saves nothing, and is there to say why the streams did not overlap.
std::optional<Finding> gpu_full(const RuleContext& context) {
  const Trace& trace = context.trace;
  const auto fills_gpu = [&](const Operation& kernel) {
    const Work& work = trace.work_of(kernel);
    const DeviceProperties& gpu = trace.devices[trace.device_of(kernel)].properties;
    const std::uint32_t multiprocessors = trace.multiprocessors_for(kernel);
    const double room = static_cast<double>(multiprocessors) * gpu.threads_per_multiprocessor;
    if (room > 0 && block_count(work) * threads_per_block(work) >= room) return true;
    // A matrix kernel runs out of registers or shared memory long before it runs out of threads.
    const auto blocks = static_cast<double>(occupancy_of(work, gpu).blocks * multiprocessors);
    return blocks > 0 && block_count(work) >= blocks;
  };

  Instances crowded(context);
  std::vector<const Operation*> last_kernel(trace.devices.size());
  for (const Index index : context.operations()) {
    const Operation& kernel = trace.operations[index];
    if (trace.work_of(kernel).kind != WorkKind::kKernel) continue;
    const Operation* other = std::exchange(last_kernel[trace.device_of(kernel)], &kernel);
    if (other == nullptr || other->stream == kernel.stream || other->call == kernel.call ||
        kernel.call == kNone)
      continue;
    const Time ready = std::max(context.blockers.in_the_program(index).until, other->start);
    const Interval wait{ready, std::min(kernel.start, other->end)};
    if (duration(wait) > duration(*other) / 2 && fills_gpu(*other)) crowded.add(wait, other);
  }
  if (crowded.total == 0 || crowded.total < context.length() / 5) return std::nullopt;
  const bool is_green = trace.streams[crowded.operation->stream].multiprocessors != 0;
  return context.with_evidence(
      crowded,
      {.message = concat(context.how_many(crowded.count, "kernel"),
                         " had streams of their own, but waited because another filled ",
                         is_green ? "their green context" : "the whole GPU", ", such as ",
                         context.name_of(*crowded.operation)),
       .fix = is_green
                  ? "More streams will not help. Give the context more SMs."
                  : "More streams will not help: the GPU is in full use. Only faster kernels will.",
       .saving = 0});
}

}  // namespace warptrace
