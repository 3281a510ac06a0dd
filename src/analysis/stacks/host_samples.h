#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "analysis/intervals.h"
#include "analysis/stacks/call_sites.h"
#include "base/lazy.h"

namespace warptrace {

// What a Python thread is doing, by its state and by data/stacks/purposes.csv.
enum class Activity : std::uint8_t {
  kComputing,
  kLoadingData,
  kAwaitingWorkers,
  kStartingWorkers,
  kSaving,
  kLogging,
  kCompiling,
  kFetching,
  kImporting,
  kAwaitingInput,
  kSleeping,
  kCollectingGarbage,
  kAwaitingGil,
  kAwaitingLock,
  kUsingFiles,
  kBlocked,
  kInBackwardPass,
  kInOptimizer,
  kAwaitingResult,
  kRunningCommand,
};

constexpr std::array<std::string_view, 20> kActivityNames = {"computing",
                                                             "loading data",
                                                             "awaiting workers",
                                                             "starting workers",
                                                             "saving",
                                                             "logging",
                                                             "compiling",
                                                             "fetching",
                                                             "importing",
                                                             "awaiting input",
                                                             "sleeping",
                                                             "collecting garbage",
                                                             "awaiting the GIL",
                                                             "awaiting a lock",
                                                             "using files",
                                                             "blocked",
                                                             "in the backward pass",
                                                             "in the optimizer",
                                                             "awaiting a result",
                                                             "running a command"};

// Whether the thread has chosen to do nothing, or has nothing to do.
constexpr bool is_rest(Activity activity) {
  return activity == Activity::kAwaitingInput || activity == Activity::kSleeping;
}

// Sampled time, added up.
struct HostProfile {
  std::array<TimeByStack, kActivityNames.size()> stacks;
  std::array<Time, kActivityNames.size()> times{};
  Time total = 0;
  Time of_other_processes = 0;  // as far as add_others_to() has added it

  void add(Activity activity, StackId stack, Time time);
  Time time_of(Activity activity) const { return times[static_cast<std::size_t>(activity)]; }
  const TimeByStack& stacks_of(Activity activity) const {
    return stacks[static_cast<std::size_t>(activity)];
  }
  Activity main_activity() const {
    return static_cast<Activity>(std::ranges::max_element(times) - times.begin());
  }
  // Of all activities, scaled so that they add up to `sum`.
  TimeByStack scaled_to(Time sum) const;
};

// The stack samples, by thread. A sample stands for the milliseconds until the next, so they are
// exact only in sum: over a long stretch, or over many short ones.
class HostSamples {
 public:
  HostSamples(const Trace& trace, const CallSites& sites);

  bool empty() const { return trace_.stack_samples.empty(); }

  Activity activity_of(const StackSample& sample) const;
  // Also while it collects the garbage that this makes.
  bool is_importing(const StackSample& sample) const {
    return by_stack_[sample.stack] == Activity::kImporting;
  }

  // The sampled thread that made the call. Autograd's and XLA's threads run no Python, and work for
  // the one that makes most of the process's calls. kNone if there is neither.
  Index thread_behind(const Call& call) const;
  Index main_thread(Index process) const { return callers().main_threads[process]; }
  // With those of its workers.
  std::span<const Index> threads_of(Index process) const { return threads_[process]; }

  // Calls visit(sample, the part of the stretch that it stands for). `thread` may be kNone.
  void for_each(Index thread, Interval stretch, const auto& visit) const {
    if (thread == kNone) return;
    const std::vector<const StackSample*>& own = by_thread_[thread];
    auto next = std::ranges::lower_bound(own, stretch.start, {}, &StackSample::start);
    if (next != own.begin()) --next;
    for (; next != own.end() && (*next)->start < stretch.end; ++next) {
      const StackSample& sample = **next;
      Time part = std::min(sample.end, stretch.end) - std::max(sample.start, stretch.start);
      if (sample.is_instant) part = sample.start >= stretch.start ? duration(sample) : 0;
      if (part > 0) visit(sample, part);
    }
  }

  // The stack that a sample's part of the stretch goes to, which is mostly its own.
  StackId stack_during(const StackSample& sample, Interval stretch) const;
  void add_to(HostProfile& profile, Index thread, Interval stretch) const;
  // What the other threads of its process were busy with, which `thread` may have been waiting for.
  void add_others_to(HostProfile& profile, Index thread, Interval stretch,
                     bool with_rests = false) const;

  // Whether it has made calls in a backward pass. It is then no server.
  bool trains(Index process) const { return callers().trains[process]; }

 private:
  // By process. It takes a pass over all calls, for which the viewer's first frame need not wait.
  struct Callers {
    explicit Callers(const HostSamples& samples);

    std::vector<Index> main_threads;
    std::vector<bool> trains;
  };

  void classify_stacks();
  const Callers& callers() const { return callers_.get(*this); }

  const Trace& trace_;
  const CallSites& sites_;
  std::vector<Activity> by_stack_;
  std::vector<std::vector<const StackSample*>> by_thread_;
  std::vector<std::vector<Index>> threads_;  // by process
  Lazy<Callers> callers_;
};

}  // namespace warptrace
