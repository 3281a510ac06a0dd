#include <unordered_map>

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
    if (node.call == kNone || !context.is_in_run(node) ||
        trace.work_of(node).kind == WorkKind::kGraph ||
        context.kind_of(trace.calls[node.call]) != CallKind::kGraphLaunch)
      return;
    accumulate(total, std::max<Time>(0, submit_time(trace, node) -
                                            std::max(gap.start, issue_time(trace, node))));
  });
  return total;
}

// JAX waits for a result outside CUDA: a host function says that the GPU is done, a thread copies
// the result, and another host function wakes the program. Those hand-overs show only as silences.
class CallbackWaits {
 public:
  explicit CallbackWaits(const RuleContext& context) : context_(context) {}

  // Returns the time that the host spent on this read-back.
  Interval add(const Operation& copy) {
    constexpr Index kMaxCallsAround = 16;
    constexpr Time kShortestHandOver = 50 * kMicrosecond;
    const auto& calls = context_.trace.calls;
    Interval span = context_.time_taken_by(copy);
    const Index next = copy.call + 1;
    if (next == calls.size() || context_.kind_of(calls[next]) != CallKind::kHostFunction)
      return span;

    const Time result_ready =
        &copy == context_.trace.operations.begin() ? copy.start : (&copy - 1)->end;
    for (Index call = copy.call; call > 0 && copy.call - call < kMaxCallsAround; --call) {
      const Time quiet_since = calls[call - 1].end;
      if (calls[call].start - quiet_since < kShortestHandOver) continue;
      spared_[call] = std::max<Time>(result_ready - quiet_since, 0) + kLongestHandOver;
      span.start = std::max(quiet_since, calls[call].start - spared_[call]);
      break;
    }
    for (Index call = next; call < calls.size() && call - next < kMaxCallsAround; ++call) {
      const Time quiet_since = calls[call - 1].end;
      if (calls[call].start - quiet_since < kShortestHandOver || calls[call].start < copy.end)
        continue;
      spared_[call] = std::max<Time>(copy.end - quiet_since, 0) + kLongestHandOver;
      span.end = std::min(calls[call].start, quiet_since + spared_[call]);
      break;
    }
    return span;
  }

  bool is_empty() const { return spared_.empty(); }
  Time without(Index call, Time silence) const {
    const auto found = spared_.find(call);
    return found == spared_.end() ? silence : std::max<Time>(silence - found->second, 0);
  }

 private:
  // What is longer is the program's own work.
  static constexpr Time kLongestHandOver = kLongHostWork;

  const RuleContext& context_;
  std::unordered_map<Index, Time> spared_;  // of the silence before a call
};

}  // namespace

std::optional<Finding> small_copies(const RuleContext& context) {
  constexpr std::uint64_t kMinCopies = 3;
  const Trace& trace = context.trace;
  if (!context.may_have(WorkKind::kCopy)) return std::nullopt;
  const auto is_small = [&](const Operation& copy) {
    const Work& work = trace.work_of(copy);
    return context.is_read_back(copy) ||
           (work.kind == WorkKind::kCopy && work.direction == CopyDirection::kHostToDevice &&
            work.bytes > 0 && work.bytes < kSmallCopyBytes);
  };
  // A framework's way to the copy goes with it.
  constexpr Time kLongestWayToACopy = 50 * kMicrosecond;
  const bool is_in_framework = context.view.traits().framework != Framework::kCuda;
  Instances copies(context);
  std::uint64_t read_backs = 0;
  std::vector<bool> is_their_call(trace.calls.size());
  CallbackWaits callbacks(context);
  for (const Index index : context.operations()) {
    const Operation& copy = trace.operations[index];
    if (!is_small(copy) || copy.call == kNone ||
        context.kind_of(trace.calls[copy.call]) != CallKind::kCopy)
      continue;
    Interval span = context.is_read_back(copy) ? callbacks.add(copy) : context.time_taken_by(copy);
    if (const Index before = context.dependencies.previous_call[copy.call];
        is_in_framework && before != kNone) {
      span.start = std::min(
          span.start,
          std::max(trace.calls[before].end, trace.calls[copy.call].start - kLongestWayToACopy));
    }
    copies.add(span, &copy);
    read_backs += context.is_read_back(copy) ? 1U : 0U;
    is_their_call[copy.call] = true;
  }
  if (copies.count < kMinCopies) return std::nullopt;

  Scenario scenario{
      .operation_time =
          [&](const Operation& operation) { return is_small(operation) ? 0 : duration(operation); },
      .call_time =
          [&](Index call) {
            return is_their_call[call] || context.serves_read_back(call) ? std::optional<Time>(0)
                                                                         : std::nullopt;
          }};
  if (is_in_framework || !callbacks.is_empty()) {
    scenario.host_time = [&](Index call, Time silence) {
      const Time rest = callbacks.without(call, silence);
      return context.serves_read_back(call) ? std::max<Time>(rest - kLongestWayToACopy, 0) : rest;
    };
  }
  const bool reads_back = 4 * read_backs >= copies.count;  // those cost far more than uploads
  std::optional<Finding> finding = context.estimate_saving(
      scenario, copies,
      {.message = reads_back ? concat("The host waited for the GPU to read back ",
                                      context.how_many(read_backs, "small value"))
                             : concat(context.how_many(copies.count - read_backs, "upload"),
                                      " of under ", format_bytes(kSmallCopyBytes),
                                      " each cost a call, and often a wait"),
       .fix = reads_back ? context.fix(Remedy::kKeepValuesOnGpu) +
                               " This assumes that the host can do without them."
                         : context.fix(Remedy::kGatherUploads)});
  if (finding && 2 * idle_in_traced_graph_launches(context) > finding->saving.value_or(0)) {
    finding->fix +=
        " Much of this saving hides graph launches, which tracing each node slows: check with "
        "record --graphs whole.";
  }
  return finding;
}

}  // namespace warptrace
