#include "analysis/memory/loop_passes.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "trace/call_kind.h"

namespace warptrace {
namespace {

// Loops beneath these frames go over layers or parameters, and not over batches.
bool enters_model(const Trace& trace, const CallFrame& frame) {
  constexpr std::string_view kFiles[] = {"*torch/nn/*", "*torch/optim/*", "*torch/autograd/*",
                                         "*torch/_*", "*torch/serialization.py"};
  const std::string_view function = trace.text(frame.function);
  return function == "forward" || function == "__init__" || function == "from_pretrained" ||
         std::ranges::any_of(kFiles, [&](std::string_view pattern) {
           return matches_wildcard(trace.text(frame.file), pattern);
         });
}

bool builds_model(const Trace& trace, const CallFrame& frame) {
  const std::string_view function = trace.text(frame.function);
  const std::string_view file = trace.text(frame.file);
  return function == "from_pretrained" || file.ends_with("torch/serialization.py") ||
         (contains(file, "torch/nn/modules/") && (function == "__init__" || function == "_apply"));
}

}  // namespace

LoopPasses::LoopPasses(const Trace& trace, const CallSites& sites, Time until)
    : places_(trace.frames.size()), borders_(trace.processes.size()) {
  for (StackId stack = 1; stack < places_.size(); ++stack) add_frame(trace, sites, stack);
  const std::vector<CallKind> kinds = classify_calls(trace.strings);
  const TensorAllocation* tensor = trace.tensor_allocations.begin();
  const auto add_tensors_until = [&](Time time) {
    for (; tensor != trace.tensor_allocations.end() && tensor->time <= time; ++tensor)
      add_event(trace.process_of(*tensor), tensor->time, tensor->stack, false);
  };
  for (const Call& call : trace.calls) {
    if (call.start > until) break;
    add_tensors_until(call.start);
    const CallKind kind = kinds[call.name];
    if (issues_work(kind) || kind == CallKind::kWait || kind == CallKind::kAllocate)
      add_event(trace.process_of(call), call.start, call.stack, launches_kernels(kind));
  }
  add_tensors_until(until);
}

// A model is built in a loop too, so for that it takes a run of a model to end a pass.
std::size_t LoopPasses::pass_at(Index process, StackId stack, Time time) const {
  const Borders& own = borders_[process];
  const std::vector<Time>& times = places_[stack].builds_model ? own.after_model_runs : own.times;
  return static_cast<std::size_t>(std::ranges::upper_bound(times, time) - times.begin());
}

void LoopPasses::add_frame(const Trace& trace, const CallSites& sites, StackId stack) {
  const CallFrame& frame = trace.frames[stack];
  Place& place = places_[stack] = places_[frame.caller];
  if (frame.kind == CallFrameKind::kBackward) with_backward_.insert(place.in_loop);
  const bool is_python = frame.kind == CallFrameKind::kPython;
  if (is_operator(frame) || (place.is_python && !is_python)) {
    place.is_in_model = true;
    return;
  }
  place.is_python = is_python;
  if (!place.is_in_model) {
    place.is_in_model = is_python && enters_model(trace, frame);
    if (!place.is_in_model) place.in_loop = stack;
    place.is_users_own = !place.is_in_model && (!is_python || sites.is_users(stack));
  }
  place.runs_model |= trace.text(frame.function) == "forward";
  place.builds_model |= builds_model(trace, frame);
}

void LoopPasses::add_event(Index process, Time time, StackId stack, bool computes) {
  Borders& own = borders_[process];
  const StackId place = in_loop(stack);
  if (place != 0 && std::exchange(own.last, place) != place &&
      std::exchange(own.has_computed, false))
    own.times.push_back(time);
  own.has_computed |= computes;
  if (place != 0 && std::exchange(own.is_in_model_run, places_[stack].runs_model) &&
      !own.is_in_model_run)
    own.after_model_runs.push_back(time);
}

}  // namespace warptrace
