#include "analysis/findings/rule_context.h"
#include "base/text.h"

namespace warptrace {

std::optional<Finding> host_sync(const RuleContext& context) {
  const Trace& trace = context.trace;
  const auto is_plain_wait = [&](Index index) {
    const Call& call = trace.calls[index];
    return context.kind_of(call) == CallKind::kWait && context.is_in_run(call) &&
           !context.serves_read_back(index);
  };
  Instances waits(context);
  Index last = kNone;
  for (const Dependencies::HostWait& wait : context.dependencies.host_waits) {
    const Call& call = trace.calls[wait.call];
    const Operation& awaited = trace.operations[wait.on];
    if (wait.call == last || awaited.end <= call.start || !is_plain_wait(wait.call)) continue;
    waits.add({call.start, call.end}, &awaited, &call);
    last = wait.call;
  }
  if (waits.call == nullptr || !context.matters(waits.total)) return std::nullopt;
  // PyTorch's blocking copies are an asynchronous one and a wait, with no synchronize() in sight.
  const Work& awaited = trace.work_of(*waits.operation);
  Remedy remedy = Remedy::kWaitLess;
  if (context.view.traits().framework == Framework::kPyTorch && awaited.kind == WorkKind::kCopy) {
    if (awaited.direction == CopyDirection::kHostToDevice) remedy = Remedy::kPinUploads;
    if (awaited.direction == CopyDirection::kDeviceToHost) remedy = Remedy::kPinDownloads;
  }
  return context.estimate_saving(
      {.call_time =
           [&](Index call) { return is_plain_wait(call) ? std::optional<Time>(0) : std::nullopt; }},
      waits,
      {.message =
           concat("The host stopped launching for ", context.tally(waits, "wait"), ", longest in ",
                  trace.text(waits.call->name), " for ", context.name_of(*waits.operation)),
       .fix = context.fix(remedy) + " This assumes that the host needs no result in between."});
}

}  // namespace warptrace
