#include <map>

#include "analysis/findings/rule_context.h"
#include "base/text.h"
#include "base/units.h"

namespace warptrace {
namespace {

// In a retry, an allocator gives its cache back and asks CUDA again. It is known by a refusal
// before that or, where PyTorch stops at a limit of its own, by all of it being in one line.
class Retries {
 public:
  explicit Retries(const RuleContext& context)
      : is_spared(context.trace.calls.size()), context_(context), trace_(context.trace) {
    const Interval judged{context.run().start, context.judged().end};
    for (const Call& call : starting_in(trace_.calls, judged))
      add(static_cast<Index>(&call - trace_.calls.data()), threads_[call.thread]);
  }

  std::vector<bool> is_spared;  // by call: the retries, and those that fill the cache again
  std::vector<Index> requests;  // the calls with which they succeeded

 private:
  struct Attempt {
    std::vector<Index> refused;
    std::vector<Index> frees;
  };

  void add(Index index, Attempt& attempt) {
    const Call& call = trace_.calls[index];
    const CallKind kind = context_.kind_of(call);
    if (kind == CallKind::kFree) return attempt.frees.push_back(index);
    if (kind == CallKind::kAllocate && call.result == kOutOfMemoryResult)
      return attempt.refused.push_back(index);
    if (kind == CallKind::kAllocate && call.result == 0) {
      if (!attempt.frees.empty() && (!attempt.refused.empty() || is_in_one_line(attempt, call))) {
        for (const std::vector<Index>* calls : {&attempt.refused, &attempt.frees}) {
          for (const Index own : *calls) is_spared[own] = true;
        }
        missing_ += attempt.frees.size();
        requests.push_back(index);
      }
      is_spared[index] = missing_ > 0;
      missing_ -= missing_ > 0 ? 1 : 0;
    }
    if (kind == CallKind::kAllocate || issues_work(kind)) attempt = {};
  }

  bool is_in_one_line(const Attempt& attempt, const Call& request) const {
    const CallSites& sites = context_.view.call_sites();
    const Call& free = trace_.calls[attempt.frees.back()];
    return sites.is_in_torch_allocator(free.stack) && !contains(trace_.text(free.name), "Async") &&
           sites.line_of(request.stack) != kNone &&
           sites.line_of(request.stack) == sites.line_of(free.stack);
  }

  const RuleContext& context_;
  const Trace& trace_;
  std::map<Index, Attempt> threads_;
  std::size_t missing_ = 0;  // blocks that the cache has given up and not taken again
};

// The replay leaves slow steps alone, and the others show what those would take.
Time saving_in_slow_steps(const RuleContext& context, const Retries& retries) {
  Time saving = 0;
  for (const SlowStep& slow : context.slow_steps) {
    Time spared = 0;
    for (const Call& call :
         starting_in(context.trace.calls, context.view.steps().issued(slow.step))) {
      if (retries.is_spared[static_cast<Index>(&call - context.trace.calls.data())] &&
          !context.is_in_run(call))
        accumulate(spared, duration(call));
    }
    accumulate(saving, std::min(spared, slow.excess));
  }
  return saving;
}

// Far below the GPU's size, it is only the cache that has filled it.
std::string fix_for_retries(const RuleContext& context, const Call& request) {
  const Trace& trace = context.trace;
  bool is_nearly_full = trace.tensor_allocations.empty();
  context.view.for_each_memory_level([&](const MemoryLevel& level) {
    is_nearly_full |=
        level.live > trace.devices[trace.device_of(level)].properties.memory_bytes / 10 * 8;
  });
  std::vector<std::string> fixes;
  if (context.view.traits().framework == Framework::kPyTorch &&
      trace.text(request.name) == "cudaMalloc")
    fixes.push_back(context.fix(Remedy::kExpandSegments));
  if (is_nearly_full) {
    fixes.push_back(context.fix(Remedy::kUseLessMemory));
  } else if (fixes.empty() ||
             std::ranges::max(context.devices, {}, &DeviceSummary::stream_count).stream_count > 1) {
    fixes.push_back(context.fix(Remedy::kUseFewerStreams));
  }
  return join(fixes, " ");
}

}  // namespace

std::optional<Finding> allocator_retries(const RuleContext& context) {
  const Trace& trace = context.trace;
  if (!context.matters(context.idle(IdleCause::kAllocation))) return std::nullopt;
  const Retries retries(context);
  if (retries.requests.empty()) return std::nullopt;
  Instances calls(context);
  for (Index index = 0; index < trace.calls.size(); ++index) {
    const Call& call = trace.calls[index];
    if (retries.is_spared[index]) calls.add({call.start, call.end}, nullptr, &call);
  }
  const Scenario without{.call_time = [&](Index call) {
    return retries.is_spared[call] ? std::optional<Time>(0) : std::nullopt;
  }};
  const std::optional<Finding> replayed = context.estimate_saving(without, calls, {});
  const Time saving =
      saving_in_slow_steps(context, retries) + (replayed ? replayed->saving.value_or(0) : 0);
  if (!context.matters(saving)) return std::nullopt;
  return context.with_evidence(
      calls,
      {.message = concat("The allocator was refused memory, emptied its cache and tried again ",
                         context.how_many(retries.requests.size(), "time"),
                         ", and had to fill the cache anew"),
       .fix = fix_for_retries(context, trace.calls[retries.requests.back()]),
       .saving = saving});
}

}  // namespace warptrace
