#include "analysis/findings/rule_context.h"
#include "base/text.h"
#include "base/units.h"

namespace warptrace {

std::optional<Finding> pageable_copy(const RuleContext& context) {
  const Trace& trace = context.trace;
  if (!context.may_have(WorkKind::kCopy)) return std::nullopt;
  const auto is_slowed = [&](const Operation& copy) {
    const Work& work = trace.work_of(copy);
    return work.kind == WorkKind::kCopy && work.bytes >= kSmallCopyBytes &&
           (work.from == MemoryKind::kPageable || work.to == MemoryKind::kPageable);
  };

  const bool is_pytorch = context.view.traits().framework == Framework::kPyTorch;
  Instances copies(context);
  Time uploading = 0;
  std::vector<bool> stages(trace.calls.size());
  for (const Index index : context.operations()) {
    const Operation& copy = trace.operations[index];
    if (!is_slowed(copy)) continue;
    // Staging holds the host up for longer than the copy takes. Before that it may only be queued.
    const Interval whole = context.time_taken_by(copy);
    const Time queued_until = index == 0 ? whole.start : trace.operations[index - 1].end;
    copies.add({std::clamp(queued_until, whole.start, copy.start), whole.end}, &copy);
    if (trace.work_of(copy).from != MemoryKind::kPageable) continue;
    accumulate(uploading, duration(whole));
    if (copy.call == kNone) continue;
    stages[copy.call] = true;
    // PyTorch makes such a copy blocking with a wait, which non_blocking=True leaves out.
    const Index wait = context.wait_behind(copy.call);
    if (wait != kNone && is_pytorch) stages[wait] = true;
  }
  if (copies.count == 0 || !context.matters(copies.total + context.idle(IdleCause::kStaging)))
    return std::nullopt;

  const double rate = context.timings.link_rate;
  const auto as_pinned = [&](const Operation& operation) {
    const auto recorded = static_cast<double>(duration(operation));
    return is_slowed(operation)
               ? static_cast<Time>(
                     std::min(recorded, static_cast<double>(trace.work_of(operation).bytes) / rate))
               : duration(operation);
  };
  return context.estimate_saving(
      {.operation_time = as_pinned,
       .call_time =
           [&](Index call) { return stages[call] ? std::optional<Time>(0) : std::nullopt; }},
      copies,
      {.message = concat(context.tally(copies, "copy", "copies"),
                         " went through pageable memory, which is slow and blocks "
                         "the host, such as the ",
                         context.name_of(*copies.operation)),
       .fix = concat(
           context.fix(uploading >= copies.total / 2 ? Remedy::kPinUploads : Remedy::kPinDownloads),
           " This assumes ", format_bandwidth(rate * kSecond),
           context.timings.link_is_measured
               ? ", as this trace's pinned copies reach."
               : ", as is usual for this GPU; warptrace selftest measures yours.")});
}

}  // namespace warptrace
