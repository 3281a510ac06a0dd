#include "analysis/findings/rule_context.h"
#include "base/text.h"
#include "base/units.h"

namespace warptrace {
namespace {

constexpr std::uint64_t kLargeCopyBytes = 1 << 20;

}  // namespace

std::optional<Finding> pageable_copy(const RuleContext& context) {
  const Trace& trace = context.trace;
  if (!context.may_have(WorkKind::kCopy)) return std::nullopt;
  const auto touches = [&](const Operation& copy, MemoryKind kind, std::uint64_t least_bytes) {
    const Work& work = trace.work_of(copy);
    return work.kind == WorkKind::kCopy && (work.from == kind || work.to == kind) &&
           work.bytes >= least_bytes;
  };
  const auto is_slowed = [&](const Operation& copy) {
    return touches(copy, MemoryKind::kPageable, kSmallCopyBytes);
  };

  Instances copies;
  double pinned_rate = 0;
  std::vector<bool> stages(trace.calls.size());
  for (const Operation& copy : trace.operations) {
    if (touches(copy, MemoryKind::kPinned, kLargeCopyBytes) && duration(copy) > 0) {
      pinned_rate = std::max(pinned_rate, static_cast<double>(trace.work_of(copy).bytes) /
                                              static_cast<double>(duration(copy)));
    }
    if (!is_slowed(copy) || !context.is_in_run(copy)) continue;
    copies.add({copy.start, copy.end}, &copy);
    if (copy.call != kNone) stages[copy.call] = trace.work_of(copy).from == MemoryKind::kPageable;
  }
  if (copies.count == 0 || !context.matters(copies.total + context.idle(IdleCause::kStaging)))
    return std::nullopt;

  const double rate = pinned_rate > 0 ? pinned_rate : kUsualPinnedRate;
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
      {.message =
           concat(count_of(copies.count, "copy", "copies"), " (", format_duration(copies.total),
                  ") after the first kernel went through pageable memory, which is slow and blocks "
                  "the host, such as the ",
                  context.name_of(*copies.operation)),
       .fix = concat("Use pinned memory (cudaMallocHost; pin_memory=True in PyTorch) and "
                     "asynchronous copies. This assumes ",
                     format_bandwidth(rate * kSecond),
                     pinned_rate > 0 ? ", as this trace's pinned copies reach."
                                     : "; warptrace selftest measures yours.")});
}

}  // namespace warptrace
