#include <map>

#include "analysis/findings/rule_context.h"
#include "base/text.h"

namespace warptrace {

std::optional<Finding> page_migration(const RuleContext& context) {
  const Trace& trace = context.trace;
  if (!context.may_have(WorkKind::kMigration)) return std::nullopt;
  // For each kernel, the stretch in which pages kept arriving, less what a prefetch would take.
  struct Faults {
    Interval span{kForever, -kForever};
    double bytes = 0;
  };
  std::map<const Operation*, Faults> faults;
  std::vector<const Operation*> last_kernel(trace.devices.size());
  for (const Index index : context.operations()) {
    const Operation& operation = trace.operations[index];
    const Work& work = trace.work_of(operation);
    const Operation*& kernel = last_kernel[trace.device_of(operation)];
    if (work.kind == WorkKind::kKernel) kernel = &operation;
    if (work.kind != WorkKind::kMigration || work.direction == CopyDirection::kDeviceToHost ||
        kernel == nullptr || kernel->end <= operation.start)
      continue;
    Faults& own = faults[kernel];
    own.span = {kernel->start, std::min(kernel->end, std::max(own.span.end, operation.end))};
    own.bytes += static_cast<double>(work.bytes);
  }
  Instances stalls(context);
  for (const auto& [kernel, own] : faults) stalls.add(own.span, kernel);
  if (stalls.operation == nullptr || !context.matters(stalls.total)) return std::nullopt;

  const auto prefetched = [&](const Operation& operation) {
    const auto found = faults.find(&operation);
    if (found == faults.end()) return duration(operation);
    const Time stall = duration(found->second.span);
    return duration(operation) - stall +
           static_cast<Time>(std::min(static_cast<double>(stall),
                                      found->second.bytes / context.timings.link_rate));
  };
  return context.estimate_saving(
      {.operation_time = prefetched}, stalls,
      {.message = concat(
           context.how_many(stalls.count, "kernel"), " spent ", context.how_long(stalls.total),
           " fetching managed memory page by page, longest ", context.name_of(*stalls.operation)),
       .fix = "Call cudaMemPrefetchAsync before the launch. This assumes that the kernel did "
              "little else while pages arrived."});
}

}  // namespace warptrace
