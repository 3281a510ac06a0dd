#include "analysis/findings/rule_context.h"
#include "base/text.h"
#include "base/units.h"

namespace warptrace {
namespace {

// The time for which a GPU stood idle while a graph with traced nodes was being launched.
Time idle_in_traced_graph_launches(const RuleContext& context) {
  const Trace& trace = context.trace;
  Time total = 0;
  if (std::ranges::find(context.dependencies.call_kinds, CallKind::kGraphLaunch) ==
      context.dependencies.call_kinds.end())
    return total;
  for_each_gap(trace, [&](Interval gap, Index index) {
    const Operation& node = trace.operations[index];
    if (node.call == kNone || trace.work_of(node).kind == WorkKind::kGraph ||
        context.kind_of(trace.calls[node.call]) != CallKind::kGraphLaunch)
      return;
    accumulate(total, std::max<Time>(0, submit_time(trace, node) -
                                            std::max(gap.start, issue_time(trace, node))));
  });
  return total;
}

}  // namespace

std::optional<Finding> small_copies(const RuleContext& context) {
  constexpr std::uint64_t kMinCopies = 8;
  const Trace& trace = context.trace;
  if (!context.may_have(WorkKind::kCopy)) return std::nullopt;
  const auto is_small = [&](const Operation& copy) {
    const Work& work = trace.work_of(copy);
    return context.is_read_back(copy) ||
           (work.kind == WorkKind::kCopy && work.direction == CopyDirection::kHostToDevice &&
            work.bytes > 0 && work.bytes < kSmallCopyBytes);
  };
  Instances copies;
  std::uint64_t read_backs = 0;
  std::vector<bool> is_their_call(trace.calls.size());
  for (const Operation& copy : trace.operations) {
    if (!is_small(copy) || copy.call == kNone || !context.is_in_run(copy) ||
        context.kind_of(trace.calls[copy.call]) != CallKind::kCopy)
      continue;
    copies.add({std::min(trace.calls[copy.call].start, copy.start), copy.end}, &copy);
    read_backs += context.is_read_back(copy) ? 1U : 0U;
    is_their_call[copy.call] = true;
  }
  if (copies.count < kMinCopies) return std::nullopt;

  const bool mostly_read_back = 2 * read_backs > copies.count;
  std::optional<Finding> finding = context.estimate_saving(
      {.operation_time =
           [&](const Operation& operation) {
             return is_small(operation) ? 0 : duration(operation);
           },
       .call_time =
           [&](Index call) {
             return is_their_call[call] || context.serves_read_back(call) ? std::optional<Time>(0)
                                                                          : std::nullopt;
           }},
      copies,
      {.message = concat(count_of(copies.count, "copy", "copies"), " of under ",
                         format_bytes(kSmallCopyBytes), " each cost a call and often a wait; ",
                         format_count(read_backs), " of them read a result back"),
       .fix = mostly_read_back
                  ? "Keep such values on the GPU (no .item(); cuBLAS's device pointer mode), or "
                    "read them less often. This assumes that the host can do without them."
                  : "Gather them into one copy, or pass the values as kernel arguments."});
  if (finding && 2 * idle_in_traced_graph_launches(context) > finding->saving.value_or(0)) {
    finding->fix +=
        " Much of this saving hides graph launches, which tracing each node slows: check with "
        "record --graphs whole.";
  }
  return finding;
}

}  // namespace warptrace
