#include "analysis/stacks/host_samples.h"

#include <map>
#include <numeric>
#include <optional>

#include "trace/stacks/purposes.h"

namespace warptrace {

namespace {

std::optional<Activity> purpose_of_frame(const Trace& trace, const CallFrame& frame) {
  if (frame.kind != CallFrameKind::kPython) return std::nullopt;
  const auto* name = std::ranges::find(
      kActivityNames, purpose_of(trace.text(frame.file), trace.text(frame.function)));
  if (name == kActivityNames.end()) return std::nullopt;
  return static_cast<Activity>(name - kActivityNames.begin());
}

Activity activity_in_state(ThreadState state) {
  switch (state) {
    case ThreadState::kAsleep:
      return Activity::kSleeping;
    case ThreadState::kBlockedOnFile:
      return Activity::kUsingFiles;
    case ThreadState::kBlockedOnInput:
      return Activity::kAwaitingInput;
    case ThreadState::kBlockedOnLock:
      return Activity::kAwaitingLock;
    case ThreadState::kBlocked:
      return Activity::kBlocked;
    default:
      return Activity::kComputing;
  }
}

}  // namespace

void HostProfile::add(Activity activity, StackId stack, Time time) {
  accumulate(stacks[static_cast<std::size_t>(activity)][stack], time);
  accumulate(times[static_cast<std::size_t>(activity)], time);
  accumulate(total, time);
}

TimeByStack HostProfile::scaled_to(Time sum) const {
  TimeByStack all;
  for (const TimeByStack& own : stacks) {
    for (const auto& [stack, time] : own) accumulate(all[stack], time);
  }
  return rescaled(std::move(all), sum);
}

HostSamples::HostSamples(const Trace& trace, const CallSites& sites)
    : trace_(trace),
      sites_(sites),
      by_thread_(trace.threads.size()),
      threads_(trace.processes.size()) {
  if (empty()) return;
  for (const StackSample& sample : trace.stack_samples) {
    if (by_thread_[sample.thread].empty())
      threads_[trace.process_of(sample)].push_back(sample.thread);
    by_thread_[sample.thread].push_back(&sample);
  }
  classify_stacks();
}

// The outermost sign tells the purpose: a compiler imports, and a data set may log.
void HostSamples::classify_stacks() {
  std::map<std::pair<StringId, StringId>, std::optional<Activity>> purposes;
  by_stack_.resize(trace_.frames.size());
  for (StackId stack = 1; stack < by_stack_.size(); ++stack) {
    Activity outer = by_stack_[trace_.frames[stack].caller];
    // A module of the user's may do anything while it is imported.
    if (outer == Activity::kImporting && sites_.is_users(stack)) outer = Activity::kComputing;
    const CallFrame& frame = trace_.frames[stack];
    const auto [known, is_new] = purposes.try_emplace({frame.file, frame.function});
    if (is_new) known->second = purpose_of_frame(trace_, frame);
    const std::optional<Activity> own = known->second;
    const bool refines = outer == Activity::kLoadingData &&
                         (own == Activity::kAwaitingWorkers || own == Activity::kStartingWorkers);
    const bool starts_anew = own == Activity::kComputing;  // a forked child has its parent's stack
    by_stack_[stack] =
        outer == Activity::kComputing || refines || starts_anew ? own.value_or(outer) : outer;
  }
}

HostSamples::Callers::Callers(const HostSamples& samples)
    : main_threads(samples.threads_.size(), kNone), trains(samples.threads_.size()) {
  if (samples.empty()) return;
  const Trace& trace = samples.trace_;
  std::vector<std::uint64_t> calls(trace.threads.size());
  for (const Call& call : trace.calls) {
    if (samples.sites_.is_in_backward_pass(call.stack)) {
      trains[trace.process_of(call)] = true;
    } else {
      ++calls[call.thread];
    }
  }
  for (Index process = 0; process < main_threads.size(); ++process) {
    const std::uint32_t pid = trace.processes[process].identity.pid;
    const std::vector<Index>& threads = samples.threads_[process];
    const auto main = std::ranges::max_element(threads, {}, [&](Index thread) {
      return std::pair(calls[thread], trace.threads[thread].id == pid);
    });
    if (main != threads.end() && samples.by_thread_[*main].front()->pid == pid)
      main_threads[process] = *main;
  }
}

Activity HostSamples::activity_of(const StackSample& sample) const {
  if (sample.state == ThreadState::kCollectingGarbage) return Activity::kCollectingGarbage;
  if (sample.state == ThreadState::kWaitingForGil) return Activity::kAwaitingGil;
  const Activity purpose = by_stack_[sample.stack];
  return purpose == Activity::kComputing ? activity_in_state(sample.state) : purpose;
}

Index HostSamples::thread_behind(const Call& call) const {
  return by_thread_[call.thread].empty() || sites_.is_in_backward_pass(call.stack)
             ? main_thread(trace_.process_of(call))
             : call.thread;
}

// A thread in backward() only waits for autograd's, whose calls know their forward lines.
StackId HostSamples::stack_during(const StackSample& sample, Interval stretch) const {
  if (by_stack_[sample.stack] != Activity::kInBackwardPass || sample.state == ThreadState::kRunning)
    return sample.stack;
  constexpr std::ptrdiff_t kMaxLookedAt = 64;  // other processes' calls may lie in between
  const Time start = std::max(sample.start, stretch.start);
  const Time time =
      sample.is_instant ? start : std::midpoint(start, std::min(sample.end, stretch.end));
  const Call* first = std::ranges::lower_bound(trace_.calls, time, {}, &Call::start);
  if (first != trace_.calls.begin() && (first - 1)->end > time) --first;
  for (const Call& call :
       std::span(first, first + std::min(trace_.calls.end() - first, kMaxLookedAt))) {
    if (trace_.process_of(call) == trace_.process_of(sample))
      return sites_.is_in_backward_pass(call.stack) && sites_.line_of(call.stack) != kNone
                 ? call.stack
                 : sample.stack;
  }
  return sample.stack;
}

void HostSamples::add_to(HostProfile& profile, Index thread, Interval stretch) const {
  for_each(thread, stretch, [&](const StackSample& sample, Time time) {
    profile.add(activity_of(sample), stack_during(sample, stretch), time);
  });
}

void HostSamples::add_others_to(HostProfile& profile, Index thread, Interval stretch,
                                bool with_rests) const {
  using enum Activity;
  constexpr std::array kWaits = {kAwaitingLock, kAwaitingGil, kAwaitingResult, kInBackwardPass,
                                 kBlocked};
  if (thread == kNone) return;
  const Index process = trace_.threads[thread].process;
  for (const Index other : threads_[process]) {
    for_each(other == thread ? kNone : other, stretch, [&](const StackSample& sample, Time time) {
      const Activity activity = activity_of(sample);
      // A package's threads, and those that wait on a queue, rest all the time.
      const bool rests_in_own_code = with_rests && sites_.is_users(sample.stack);
      if (is_rest(activity) ? !rests_in_own_code : std::ranges::count(kWaits, activity) > 0) return;
      profile.add(activity, sample.stack, time);
      if (sample.pid != trace_.processes[process].identity.pid)
        accumulate(profile.of_other_processes, time);
    });
  }
}

}  // namespace warptrace
