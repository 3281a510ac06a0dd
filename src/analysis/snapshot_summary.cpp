#include "analysis/snapshot_summary.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "analysis/names.h"
#include "analysis/stacks/stack_totals.h"
#include "base/text.h"
#include "trace/call_kind.h"
#include "trace/partition.h"
#include "trace/properties.h"
#include "trace/stall_property.h"

namespace warptrace {
namespace {

std::vector<SourceLine> frames_of(const TraceView& view, StackId stack) {
  std::vector<SourceLine> frames;
  for (; stack != 0; stack = view.trace().frames[stack].caller)
    frames.push_back(view.call_sites().describe(stack));
  return frames;
}

std::optional<SourceLine> line_behind(const CallSites& sites, StackId stack) {
  const Index line = sites.line_of(stack);
  return line == kNone ? std::nullopt : std::optional(sites.lines()[line]);
}

bool is_in_any(std::string_view module, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(
      starts, [module](std::string_view start) { return module.starts_with(start); });
}

bool is_interpreter(std::string_view module) { return is_in_any(module, {"python", "libpython"}); }

// A Python that was built here has lines that pass for the user's.
bool is_interpreters(const Trace& trace, StackId stack) {
  while (stack != 0 && !is_interpreter(trace.text(trace.frames[stack].module)))
    stack = trace.frames[stack].caller;
  return stack != 0;
}

// The outermost CUDA call, or else within the user's line the outermost function of a library. The
// standard libraries' own waiting says no more than the thread's state, and the interpreter
// nothing.
std::string function_inside(const TraceView& view, StackId stack) {
  const Trace& trace = view.trace();
  std::string innermost;
  std::string called;
  std::string cuda_call;
  bool has_reached_user = false;  // or a library that was built here, and so passes for the user's
  for (; stack != 0; stack = trace.frames[stack].caller) {
    const std::string_view module = trace.text(trace.frames[stack].module);
    has_reached_user |= view.call_sites().is_users(stack);
    if (is_interpreter(module)) break;
    const std::string function = view.call_sites().describe(stack).function;
    if (function.empty() || contains(trace.text(trace.frames[stack].file), "/include/c++/") ||
        is_in_any(module, {"libc.", "libc-", "libpthread", "libstdc++", "libffi", "_ctypes"}))
      continue;
    if (!view.call_sites().is_users(stack) && classify_call(function) != CallKind::kOther)
      cuda_call = function;
    if (has_reached_user) continue;
    if (innermost.empty()) innermost = function;
    called = function;
  }
  if (!cuda_call.empty()) return cuda_call;
  return has_reached_user ? called : innermost;
}

// Others on its GPU may have gone on working.
StalledStep explain_stall(const TraceView& whole, const RecordedStall& stall) {
  std::vector<Index> parts;
  for (const Process& process : whole.trace().processes)
    parts.push_back(process.identity.pid == stall.pid ? 0 : kNone);
  const TraceView view(Partition(whole.trace(), parts, 1).part(0), whole);
  const Trace& trace = view.trace();
  const Interval span = stall.span;
  StalledStep step{{span.start - trace.origin, span.end - trace.origin}, stall.usual};
  Coverage busy;
  std::map<StringId, Time> by_name;
  for (const Operation& operation : starting_in(trace.operations, span)) {
    busy.add(operation.start, std::min(operation.end, span.end));
    accumulate(by_name[trace.work_of(operation).name], duration(operation));
  }
  step.idle = duration(span) - busy.total();
  TimeByStack stacks;
  if (step.idle > busy.total()) {
    // With the work on either side, since the gap may open or close the step.
    const Time margin = std::clamp(2 * step.usual, kMillisecond, duration(span) + kMillisecond);
    stacks = idle_time_by_stack(*view.part_from({span.start - margin, span.end + margin}));
  } else if (!by_name.empty()) {
    const StringId name =
        std::ranges::max_element(by_name, {}, [](const auto& one) { return one.second; })->first;
    for (const Operation& operation : starting_in(trace.operations, span)) {
      if (trace.work_of(operation).name != name) continue;
      if (step.kernel.empty()) step.kernel = label_of(trace, trace.work_of(operation));
      accumulate(stacks[view.call_sites().stack_of(operation)], duration(operation));
    }
  }
  step.where = view.call_sites().places(stacks);
  return step;
}

std::vector<ThreadPlace> place_threads(const TraceView& view) {
  constexpr Time kOldestSample = kSecond;
  const Trace& trace = view.trace();
  const CallSites& sites = view.call_sites();
  std::map<std::pair<std::uint32_t, std::uint64_t>, ThreadPlace> threads;
  const auto place_of = [&](const auto& row) -> ThreadPlace& {
    const Thread& thread = trace.threads[row.thread];
    ThreadPlace& place = threads[{row.pid, thread.id}];
    place.pid = row.pid;
    place.tid = thread.id;
    if (thread.name != 0) place.name = trace.text(thread.name);
    if (row.state != ThreadState::kUnspecified) place.state = row.state;
    return place;
  };
  for (const ThreadStack& row : trace.thread_stacks) {
    ThreadPlace& place = place_of(row);
    place.native = frames_of(view, row.stack);
    place.inside = function_inside(view, row.stack);
    place.line = line_behind(sites, row.stack);
    if (place.line && (place.line->line == 0 || is_interpreters(trace, row.stack)))
      place.line.reset();
  }
  const Time moment = trace.thread_stacks[0].time;
  std::map<Index, const StackSample*> latest;  // by thread
  for (const StackSample& sample : trace.stack_samples) {
    if (sample.start <= moment && sample.end >= moment - kOldestSample)
      latest[sample.thread] = &sample;
  }
  for (const auto& [thread, sample] : latest) {
    ThreadPlace& place = place_of(*sample);
    place.python = frames_of(view, sample->stack);
    if (const auto line = line_behind(sites, sample->stack)) place.line = line;
  }
  std::vector<ThreadPlace> places;
  for (auto& [key, place] : threads) places.push_back(std::move(place));
  // Libraries that ship their debug information, as NCCL does, give their helper threads lines too.
  std::ranges::stable_sort(places, {}, [](const ThreadPlace& one) {
    return std::pair(!one.line, one.python.empty() && one.tid != one.pid);
  });
  return places;
}

}  // namespace

std::optional<SnapshotSummary> summarize_snapshot(const TraceView& view) {
  const Trace& trace = view.trace();
  const Process* recorder = recorder_of(trace);
  if (recorder == nullptr ||
      (trace.traced.start == -kForever && recorder->property(property::kSnapshot).empty()))
    return std::nullopt;
  Time end = trace.origin;
  for (const Process& process : trace.processes) end = std::max(end, process.last_time);
  const Time start = std::max(trace.traced.start, trace.origin);
  end = std::max(start, trace.traced.end == kForever ? end : trace.traced.end);
  SnapshotSummary summary{.reason = std::string(recorder->property(property::kSnapshot)),
                          .began_late = !recorder->property(property::kLateStart).empty(),
                          .span = {start - trace.origin, end - trace.origin}};
  if (const std::optional<RecordedStall> stall = stall_of(trace))
    summary.slow_step = explain_stall(view, *stall);
  if (trace.thread_stacks.empty()) return summary;
  summary.threads_time = trace.thread_stacks[0].time - trace.origin;
  summary.threads = place_threads(view);
  if (summary.reason == property::kForSlowStep) return summary;  // the work has gone on since
  for (const Operation& operation : trace.running) {
    summary.unfinished.push_back(
        {label_of(trace, trace.work_of(operation)),
         trace.processes[trace.process_of(operation)].identity.pid,
         trace.streams[operation.stream].id,
         line_behind(view.call_sites(), view.call_sites().stack_of(operation))});
  }
  return summary;
}

}  // namespace warptrace
