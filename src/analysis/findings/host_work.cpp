#include "analysis/findings/host_work.h"

#include <algorithm>

#include "base/text.h"
#include "trace/stacks/user_code.h"

namespace warptrace {
namespace {

struct ActivityAdvice {
  Activity activity;
  std::string_view doing;
  Remedy remedy;
};

constexpr ActivityAdvice kActivityAdvice[] = {
    {Activity::kComputing, "computes on the CPU", Remedy::kSpeedUpHostCode},
    {Activity::kLoadingData, "loads the next batch itself", Remedy::kAddWorkers},
    {Activity::kAwaitingWorkers, "waits for the DataLoader's workers", Remedy::kSpeedUpWorkers},
    {Activity::kStartingWorkers, "starts or stops the DataLoader's workers", Remedy::kKeepWorkers},
    {Activity::kSaving, "saves data", Remedy::kSaveCheckpointsLess},
    {Activity::kLogging, "writes logs", Remedy::kLogLess},
    {Activity::kCompiling, "compiles", Remedy::kFixShapes},
    {Activity::kFetching, "waits for a server on the network", Remedy::kPrefetch},
    {Activity::kImporting, "imports modules", Remedy::kImportLess},
    {Activity::kAwaitingInput, "waits for input", Remedy::kSpeedUpOtherThread},
    {Activity::kSleeping, "sleeps", Remedy::kSleepLess},
    {Activity::kCollectingGarbage, "collects garbage", Remedy::kCollectLess},
    {Activity::kAwaitingGil, "waits for the GIL", Remedy::kFreeTheGil},
    {Activity::kAwaitingLock, "waits for a lock", Remedy::kHoldLockLess},
    {Activity::kUsingFiles, "waits for files", Remedy::kPrefetch},
    {Activity::kBlocked, "is blocked", Remedy::kPrefetch},
    {Activity::kInBackwardPass, "waits for the backward pass", Remedy::kSpeedUpBackwardCode},
    {Activity::kInOptimizer, "does the optimizer's bookkeeping", Remedy::kFuseOptimizer},
    {Activity::kAwaitingResult, "waits for a result", Remedy::kSpeedUpOtherThread},
    {Activity::kRunningCommand, "waits for a command", Remedy::kRunCommandsLess}};
static_assert(std::size(kActivityAdvice) == kActivityNames.size());

// The line that waits becomes the caller of those that it waits for.
void point_at(std::vector<LineShare> theirs, HostWork::Account& account) {
  if (!account.where.empty()) {
    for (LineShare& line : theirs) line.caller = account.where.front();
  }
  account.where = std::move(theirs);
}

}  // namespace

void HostWork::add(Index thread, Interval stretch, const Call* before) {
  if (before != nullptr) accumulate(calls_before_[before->stack], duration(stretch));
  if (thread == kNone) return;
  stretches_.push_back({stretch, thread});
  samples_.add_to(profile_, thread, stretch);
}

HostProfile HostWork::other_threads(bool with_rests) const {
  HostProfile others;
  for (const Stretch& stretch : stretches_)
    samples_.add_others_to(others, stretch.thread, stretch, with_rests);
  return others;
}

// Workers run ahead, so what they did between the stretches counts too.
void HostWork::explain_workers(Account& account, Time time) const {
  const Trace& trace = view_.trace();
  const Index process = trace.threads[stretches_.front().thread].process;
  const Interval all{stretches_.front().start, stretches_.back().end};
  TimeByStack loading;
  Time busy = 0;
  bool saw_workers = false;
  for (const Index thread : samples_.threads_of(process)) {
    samples_.for_each(thread, all, [&](const StackSample& sample, Time part) {
      if (sample.pid == trace.processes[process].identity.pid) return;
      saw_workers = true;
      if (samples_.activity_of(sample) != Activity::kLoadingData) return;
      accumulate(loading[sample.stack], part);
      accumulate(busy, part);
    });
  }
  if (!saw_workers) return;
  // With the workers mostly idle, the time goes in the way of a batch to the main process.
  const Time at_once = (busy + duration(all) / 2) / std::max<Time>(duration(all), 1);
  std::vector<LineShare> theirs = view_.call_sites().places(rescaled(loading, time));
  if (busy < time / 2 || theirs.empty()) {
    account.sentence += ", although they are mostly idle";
    account.remedy = Remedy::kPassBatchesFaster;
    return;
  }
  account.sentence +=
      concat(", of which ", at_once <= 1 ? "one is" : concat(at_once, " are"), " busy at a time");
  point_at(std::move(theirs), account);
}

// A lock is best named where it is taken; the GIL and a queue by what the other thread does.
void HostWork::explain_other_thread(Account& account, Activity activity, Time time) const {
  HostProfile others = other_threads();
  if (others.total < profile_.time_of(activity) / 4) others = other_threads(true);
  std::vector<LineShare> theirs = view_.call_sites().places(others.scaled_to(time));
  if (others.total < profile_.time_of(activity) / 4 || theirs.empty() ||
      (activity == Activity::kInBackwardPass && !is_user_file(theirs.front().file)))
    return;
  account.sentence += concat(", while another ",
                             others.of_other_processes > others.total / 2 ? "process" : "thread",
                             " is at ", theirs.front().with_function());
  if (activity != Activity::kAwaitingLock) point_at(std::move(theirs), account);
}

// Longer stretches in a framework's code are its operators at work on the CPU.
bool HostWork::is_frameworks_overhead(const TimeByStack& stacks, Time total) const {
  constexpr Time kLongestOverhead = 5 * kMillisecond;
  Time balance = 0;
  for (const auto& [stack, time] : rescaled(stacks, kSecond))
    balance += view_.call_sites().describe(stack).is_frameworks() ? time : -time;
  return balance > 0 && total / static_cast<Time>(stretches_.size()) < kLongestOverhead;
}

std::vector<LineShare> HostWork::lines(Time total) const {
  const CallSites& sites = view_.call_sites();
  if (profile_.total > 0) return sites.places(profile_.scaled_to(total));
  std::vector<LineShare> places = sites.places(rescaled(calls_before_, total));
  for (LineShare& place : places) place.is_after = true;
  return places;
}

HostWork::Account HostWork::explain(Time total) const {
  const CallSites& sites = view_.call_sites();
  // Rests are no part of `total`, except in training, in a request, or in waiting for a thread.
  HostProfile working = profile_;
  const auto leave_out = [&working](Activity activity) {
    const auto index = static_cast<std::size_t>(activity);
    working.total -= std::exchange(working.times[index], 0);
    working.stacks[index].clear();
  };
  const Time awaiting = working.time_of(Activity::kAwaitingInput);
  if (!view_.steps().are_requests() && !stretches_.empty() &&
      !samples_.trains(view_.trace().threads[stretches_.front().thread].process)) {
    leave_out(Activity::kSleeping);
    if (awaiting > 0 && is_outside_input(awaiting, other_threads().total))
      leave_out(Activity::kAwaitingInput);
  }

  constexpr Time kLeastSampled = 20 * kMillisecond;  // a handful of samples
  if (working.total < kLeastSampled) return {.where = lines(total)};
  const Activity activity = working.main_activity();
  ActivityAdvice advice = *std::ranges::find(kActivityAdvice, activity, &ActivityAdvice::activity);
  if (activity == Activity::kComputing &&
      is_frameworks_overhead(working.stacks_of(activity), total))
    advice = {activity, "runs the framework's own code", Remedy::kUseGraphs};
  const Time time = share_of(total, working.time_of(activity), working.total);
  const Time percent = share_of(100, working.time_of(activity), working.total);
  Account account{concat(percent < 90 ? concat("For ", percent, "% of that time, the") : "The",
                         " launching thread ", advice.doing),
                  advice.remedy, sites.places(rescaled(working.stacks_of(activity), time))};
  if (activity == Activity::kAwaitingWorkers) {
    explain_workers(account, time);
  } else if (activity == Activity::kAwaitingGil || activity == Activity::kAwaitingLock ||
             activity == Activity::kAwaitingInput || activity == Activity::kAwaitingResult ||
             activity == Activity::kInBackwardPass) {
    explain_other_thread(account, activity, time);
  } else if (activity == Activity::kCollectingGarbage &&
             (account.where.empty() || !contains(account.where.front().source, "collect"))) {
    account.remedy = Remedy::kFreezeGarbage;
  }
  return account;
}

}  // namespace warptrace
