#include "analysis/findings/rule_context.h"
#include "base/text.h"

namespace warptrace {

std::optional<Finding> exposed_communication(const RuleContext& context) {
  Time exposed = 0;
  Time hideable = 0;  // no more than there is other work to hide it behind
  for (const DeviceSummary& device : context.devices) {
    const Time own = device.communication - device.hidden_communication;
    exposed = std::max(exposed, own);
    hideable = std::max(hideable, std::min(own, device.kernel_time - device.communication));
  }
  if (!context.matters(hideable)) return std::nullopt;
  Instances collectives(context);
  for (const Index index : context.operations()) {
    const Operation& operation = context.trace.operations[index];
    if (context.communicates(operation))
      collectives.add({operation.start, operation.end}, &operation);
  }
  if (collectives.operation == nullptr) return std::nullopt;
  std::optional<Finding> finding = context.estimate_saving(
      {.operation_time =
           [&](const Operation& operation) {
             return context.communicates(operation) ? 0 : duration(operation);
           }},
      collectives,
      {.message = concat("For ", context.how_long(exposed),
                         " a GPU only communicated, with no other kernel beside it, longest in ",
                         context.name_of(*collectives.operation)),
       .fix = "Start collectives earlier and asynchronously, or in smaller buckets. Part of this "
              "time may be waiting for a slower rank, which overlap does not cure."});
  if (finding) finding->saving = std::min(finding->saving.value_or(0), hideable);
  return finding;
}

}  // namespace warptrace
