#include "analysis/derived/code_preparation.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/text.h"

namespace warptrace {
namespace {

// Distances are in launches, since a compiler may take any time.
constexpr std::int64_t kMaxLaunchesInTrial = 8;
constexpr std::int64_t kMaxLaunchesBetweenTrials = 32;
constexpr std::int64_t kMaxLaunchesInWarmUp = 256;  // of a trial, in at most kLongestWarmUp
constexpr std::int64_t kMinLaunchesAfterTrials = 64;
constexpr std::int64_t kLaunchesInAGraph = kMaxLaunchesBetweenTrials + 1;
constexpr std::int64_t kMaxLaunchesWhileCompiling = 16;  // a tracer folds constants on the GPU
constexpr std::int64_t kMaxLaunchesInOneCompilation = 512;
constexpr std::uint64_t kMinTrials = 5;
constexpr Time kLongestWarmUp = 10 * kMillisecond;
constexpr Time kShortestCompilation = 5 * kMillisecond;

// A stretch of host time, and the number of launches before its start and its end.
struct Episode : Interval {
  std::int64_t first_launch = 0;
  std::int64_t last_launch = 0;
  std::uint64_t trials = 0;
  std::int64_t longest_break = 0;  // between two of them
  Index process = 0;               // of a silence: the one that ended it
};

bool has_one_within(const std::vector<Episode>& episodes, std::int64_t from, std::int64_t to) {
  const auto next = std::ranges::lower_bound(episodes, from, {}, &Episode::last_launch);
  return next != episodes.end() && next->first_launch <= to;
}

// What one pass over the calls shows.
struct PreparationSigns {
  PreparationSigns(const Trace& trace, const Dependencies& dependencies) {
    std::vector<Episode> since_event(trace.threads.size(), {.last_launch = kUnknown});
    Time quiet_since = kForever;
    for (const Call& call : trace.calls) {
      if (call.start - kShortestCompilation >= quiet_since)
        silences.push_back(
            {{quiet_since, call.start}, launches, launches, 0, 0, trace.process_of(call)});
      quiet_since = quiet_since == kForever ? call.end : std::max(quiet_since, call.end);
      // Here last_launch counts the thread's own launches, and is unknown outside a trial.
      Episode& trial = since_event[call.thread];
      switch (dependencies.call_kinds[call.name]) {
        case CallKind::kKernelLaunch:
          ++launches;
          trial.last_launch += trial.last_launch == kUnknown ? 0 : 1;
          break;
        case CallKind::kEventRecord:
          if (trial.last_launch > 0 && trial.last_launch <= kMaxLaunchesInTrial)
            add_trial({{trial.start, call.end}, trial.first_launch, launches, 1});
          trial = {{call.start, call.end}, launches, 0};
          break;
        case CallKind::kModuleLoad:
          loads.push_back({{call.start, call.end}, launches, launches});
          // Code that was compiled ahead of time comes as libraries.
          if (contains(trace.text(call.name), "Module")) generated_loads.push_back(loads.back());
          break;
        case CallKind::kGraphLaunch:
          launches += kLaunchesInAGraph;
          [[fallthrough]];
        case CallKind::kStreamWait:
        case CallKind::kHostFunction:
        case CallKind::kCopy:
          trial.last_launch = kUnknown;
          break;
        default:
          break;
      }
    }
    std::erase_if(trials, [this](const Episode& burst) { return !is_autotuning(burst); });
  }

  void add_trial(const Episode& trial) {
    const std::int64_t distance =
        trials.empty() ? INT64_MAX : trial.first_launch - trials.back().last_launch;
    if (distance > kMaxLaunchesBetweenTrials &&
        (distance > kMaxLaunchesInWarmUp || trial.start - trials.back().end > kLongestWarmUp)) {
      trials.push_back(trial);
      return;
    }
    Episode& burst = trials.back();
    burst.end = trial.end;
    burst.last_launch = trial.last_launch;
    burst.longest_break = std::max(burst.longest_break, distance);
    ++burst.trials;
  }

  // A program that times its own steps needs no new code for that, or goes on to the end.
  bool is_autotuning(const Episode& burst) const {
    return burst.trials >= kMinTrials &&
           launches - burst.last_launch >=
               std::max(kMinLaunchesAfterTrials, 2 * burst.longest_break) &&
           has_one_within(loads, burst.first_launch - kMaxLaunchesBetweenTrials, burst.last_launch);
  }

  std::int64_t launches = 0;
  std::vector<Episode> silences;
  std::vector<Episode> loads;
  std::vector<Episode> generated_loads;
  std::vector<Episode> trials;
};

// Whether the samples show a compiler in most of a silence, or something else. Compilers that are
// not written in Python show as plain computing, which says neither.
std::optional<bool> is_seen_compiling(const HostSamples& samples, const Episode& silence) {
  if (samples.empty()) return std::nullopt;
  const Index thread = samples.main_thread(silence.process);
  HostProfile own;
  samples.add_to(own, thread, silence);
  HostProfile others;
  samples.add_others_to(others, thread, silence);
  const Time half = duration(silence) / 2;
  if (own.time_of(Activity::kCompiling) + others.time_of(Activity::kCompiling) > half) return true;
  Time other_purposes = 0;
  for (const Activity activity :
       {Activity::kLoadingData, Activity::kAwaitingWorkers, Activity::kStartingWorkers,
        Activity::kSaving, Activity::kImporting, Activity::kSleeping, Activity::kAwaitingInput})
    accumulate(other_purposes, own.time_of(activity));
  return other_purposes > half ? std::optional(false) : std::nullopt;
}

// When they were issued, in order.
std::vector<Time> large_uploads(const Trace& trace) {
  std::vector<Time> times;
  for (const Operation& operation : trace.operations) {
    const Work& work = trace.work_of(operation);
    if (work.direction == CopyDirection::kHostToDevice && work.bytes >= kSmallCopyBytes)
      times.push_back(issue_time(trace, operation));
  }
  std::ranges::sort(times);
  return times;
}

}  // namespace

void PreparationTimes::add(const PreparationTimes& more) {
  accumulate(compiling, more.compiling);
  accumulate(autotuning, more.autotuning);
  accumulate(loading, more.loading);
}

CodePreparation::CodePreparation(const Trace& trace, const Dependencies& dependencies,
                                 const HostSamples& samples) {
  const PreparationSigns signs(trace, dependencies);
  std::vector<Interval> found(signs.loads.begin(), signs.loads.end());
  for (const Overhead& overhead : trace.overheads) {
    if (overhead.kind == OverheadKind::kModuleLoading || overhead.kind == OverheadKind::kCompiling)
      found.push_back({overhead.start, overhead.end});
  }
  loading_ = IntervalSet(found);

  std::vector<Interval> tuning(signs.trials.begin(), signs.trials.end());
  // Data that goes up before the code does is what the host was busy with.
  const std::vector<Time> uploads =
      signs.generated_loads.empty() ? std::vector<Time>() : large_uploads(trace);
  const auto uploads_first = [&](const Episode& silence) {
    const auto load =
        std::ranges::lower_bound(signs.generated_loads, silence.end, {}, &Episode::start);
    const auto upload = std::ranges::lower_bound(uploads, silence.end);
    return load != signs.generated_loads.end() && upload != uploads.end() &&
           *upload < load->start &&
           !has_one_within(signs.trials, silence.first_launch - kMaxLaunchesWhileCompiling,
                           silence.first_launch);
  };
  for (const Episode& silence : signs.silences) {
    if (const std::optional<bool> compiles = is_seen_compiling(samples, silence)) {
      if (*compiles) found.push_back(silence);
      continue;
    }
    const std::int64_t at = silence.first_launch;
    const bool is_among_trials = has_one_within(signs.trials, at, at + kMaxLaunchesWhileCompiling);
    const std::int64_t reach =
        is_among_trials ? kMaxLaunchesInOneCompilation : kMaxLaunchesWhileCompiling;
    if (has_one_within(signs.generated_loads, is_among_trials ? at - reach : at, at + reach)) {
      if (uploads_first(silence)) continue;
      found.push_back(silence);
    } else if (is_among_trials) {
      tuning.push_back(silence);
    }
  }
  loading_or_compiling_ = IntervalSet(found);
  found.insert(found.end(), tuning.begin(), tuning.end());
  autotuning_ = IntervalSet(std::move(tuning));
  all_ = IntervalSet(std::move(found));
}

PreparationTimes CodePreparation::times_in(Interval stretch) const {
  const Time loading = loading_.length_in(stretch);
  const Time untuned = loading_or_compiling_.length_in(stretch);
  return {untuned - loading, all_.length_in(stretch) - untuned, loading};
}

}  // namespace warptrace
