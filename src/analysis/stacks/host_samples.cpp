#include "analysis/stacks/host_samples.h"

#include <map>
#include <optional>

#include "base/text.h"

namespace warptrace {

std::string_view host_activities_csv();  // made by the build

namespace {

class ActivitySigns {
 public:
  explicit ActivitySigns(const Trace& trace) : trace_(trace) {
    for (const std::string_view line : split(host_activities_csv(), '\n')) {
      const std::vector<std::string_view> cells = split(trim(line), ',');
      const auto* name = std::ranges::find(kActivityNames, cells.back());
      if (name != kActivityNames.end())
        signs_.push_back({cells[0], cells[1], static_cast<Activity>(name - kActivityNames.begin())});
    }
  }

  std::optional<Activity> of(const CallFrame& frame) {
    if (frame.kind != CallFrameKind::kPython) return std::nullopt;
    const auto [entry, is_new] = known_.try_emplace({frame.file, frame.function});
    if (!is_new) return entry->second;
    const auto sign = std::ranges::find_if(signs_, [&](const Sign& one) {
      return matches_wildcard(trace_.text(frame.function), one.function) &&
             matches_wildcard(trace_.text(frame.file), one.file);
    });
    if (sign != signs_.end()) entry->second = sign->activity;
    return entry->second;
  }

 private:
  struct Sign {
    std::string_view file;
    std::string_view function;
    Activity activity;
  };

  const Trace& trace_;
  std::vector<Sign> signs_;
  std::map<std::pair<StringId, StringId>, std::optional<Activity>> known_;
};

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
      threads_(trace.processes.size()),
      main_threads_(trace.processes.size(), kNone) {
  if (empty()) return;
  for (const StackSample& sample : trace.stack_samples) {
    if (by_thread_[sample.thread].empty()) threads_[trace.process_of(sample)].push_back(sample.thread);
    by_thread_[sample.thread].push_back(&sample);
  }
  classify_stacks();
  find_main_threads();
}

// The outermost sign tells the purpose: a compiler imports, and a data set may log.
void HostSamples::classify_stacks() {
  ActivitySigns signs(trace_);
  by_stack_.resize(trace_.frames.size());
  for (StackId stack = 1; stack < by_stack_.size(); ++stack) {
    Activity outer = by_stack_[trace_.frames[stack].caller];
    // A module of the user's may do anything while it is imported.
    if (outer == Activity::kImporting && sites_.is_users(stack)) outer = Activity::kComputing;
    const std::optional<Activity> own = signs.of(trace_.frames[stack]);
    const bool refines = outer == Activity::kLoadingData &&
                         (own == Activity::kAwaitingWorkers || own == Activity::kStartingWorkers);
    const bool starts_anew = own == Activity::kComputing;  // a forked child has its parent's stack
    by_stack_[stack] = outer == Activity::kComputing || refines || starts_anew ? own.value_or(outer) : outer;
  }
}

void HostSamples::find_main_threads() {
  std::vector<std::uint64_t> calls(trace_.threads.size());
  for (const Call& call : trace_.calls)
    calls[call.thread] += sites_.is_in_backward_pass(call.stack) ? 0U : 1U;
  for (Index process = 0; process < threads_.size(); ++process) {
    const std::uint32_t pid = trace_.processes[process].identity.pid;
    const auto main = std::ranges::max_element(threads_[process], {}, [&](Index thread) {
      return std::pair(calls[thread], trace_.threads[thread].id == pid);
    });
    if (main != threads_[process].end() && by_thread_[*main].front()->pid == pid)
      main_threads_[process] = *main;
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
             ? main_threads_[trace_.process_of(call)]
             : call.thread;
}

void HostSamples::add_to(HostProfile& profile, Index thread, Interval stretch) const {
  for_each(thread, stretch, [&](const StackSample& sample, Time time) {
    profile.add(activity_of(sample), sample.stack, time);
  });
}

void HostSamples::add_others_to(HostProfile& profile, Index thread, Interval stretch) const {
  if (thread == kNone) return;
  for (const Index other : threads_[trace_.threads[thread].process]) {
    for_each(other == thread ? kNone : other, stretch, [&](const StackSample& sample, Time time) {
      const Activity activity = activity_of(sample);
      if (!is_rest(activity) && activity != Activity::kAwaitingLock &&
          activity != Activity::kAwaitingGil && activity != Activity::kBlocked)
        profile.add(activity, sample.stack, time);
    });
  }
}

}  // namespace warptrace
