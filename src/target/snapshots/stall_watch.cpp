#include "target/snapshots/stall_watch.h"

#include <algorithm>

#include "analysis/failure.h"
#include "base/merge_sort.h"

namespace warptrace {
namespace {

constexpr Time kStepsInAStall = 10;
// A garbage collection or a page fault is not worth a file.
constexpr Time kShortestStall = 300 * kMillisecond;
// Work takes up to this long to reach the recorder.
constexpr Time kDelivery = 250 * kMillisecond;
// Without steps to go by, a kernel must run this long to seem stuck.
constexpr Time kShortestStuckKernel = 10 * kSecond;

// A job that was once stopped for an hour must not have to hang for two.
constexpr Time kLongestUsualStall = 300 * kSecond;
// Steps that are this much quicker, for so long, are those of another loop.
constexpr Time kTimesFaster = 4;
constexpr Time kShortestChange = 500 * kMillisecond;

Time shortest_stall(const UsualStep& usual) {
  return std::max({kShortestStall, kStepsInAStall * usual.lengths.median, 2 * usual.lengths.p99});
}

// As when training gives way to an evaluation.
bool has_other_kernels(const Batch& batch, const UsualStep& usual) {
  std::vector<bool> is_other;
  is_other.reserve(batch.works.size());
  for (const Work& work : batch.works)
    is_other.push_back(work.kind == WorkKind::kKernel &&
                       !usual.kernels.contains(batch.strings[work.name]));
  const auto others = std::ranges::count_if(
      batch.operations, [&](const Operation& one) { return is_other[one.work]; });
  return 4 * others > std::ssize(batch.operations);
}

}  // namespace

void StallWatch::set_usual(const std::map<SourceId, UsualStep>& usual) {
  for (auto& [source, process] : processes_) {
    const auto found = usual.find(source);
    if (found == usual.end()) continue;
    process.usual = found->second;
    process.is_doubted = false;
    process.ends = {process.last_work};
  }
}

void StallWatch::doubt(Watched& process, Time now) {
  process.fast_since.reset();
  if (!std::exchange(process.is_doubted, true)) last_change_ = std::max(last_change_, now);
}

bool StallWatch::knows_all_steps() const {
  return std::ranges::all_of(
      processes_, [](const auto& one) { return one.second.usual && !one.second.is_doubted; });
}

std::uint32_t StallWatch::pid_of(SourceId source) const {
  const auto found = pids_.find(source);
  return found == pids_.end() ? 0 : found->second;
}

Interval StallWatch::slowest_stretch(Watched& process, const UsualStep& usual,
                                     const std::vector<Time>& ends) {
  Interval slowest;
  for (const Time end : ends) {
    const std::size_t operations = process.is_doubted ? 1 : usual.operations;
    while (process.ends.size() > operations) process.ends.pop_front();
    const Interval stretch{process.ends.empty() ? end : process.ends.front(), end};
    if (duration(stretch) > duration(slowest)) slowest = stretch;
    process.ends.push_back(end);
    if (duration(stretch) * kTimesFaster >= usual.lengths.median) {
      process.fast_since.reset();
    } else if (!process.fast_since) {
      process.fast_since = end;
    } else if (end - *process.fast_since > kShortestChange) {
      doubt(process, *process.fast_since);
    }
  }
  return slowest;
}

std::optional<Stall> StallWatch::add(const Batch& batch) {
  if (!batch.identities.empty()) pids_[batch.source] = batch.identities.back().pid;
  if (batch.last) forget(batch.source);
  if (batch.last ||
      (batch.operations.empty() && batch.running.empty() && !processes_.contains(batch.source)))
    return std::nullopt;
  Watched& process = processes_[batch.source];
  if (batch.running.empty() || !batch.operations.empty()) process.unfinished_since.reset();
  if (!batch.running.empty() && !process.unfinished_since)
    process.unfinished_since = batch.running.front().start;
  if (batch.operations.empty()) return std::nullopt;

  std::vector<Time> ends;
  ends.reserve(batch.operations.size());
  for (const Operation& operation : batch.operations) {
    ends.push_back(operation.end);
    process.longest_operation = std::max(process.longest_operation, duration(operation));
  }
  sort_nearly_sorted(ends, std::identity{});
  const Time earlier = std::exchange(process.last_work, std::max(process.last_work, ends.back()));
  const bool has_hung = std::exchange(process.is_dismissed, false);
  Stall stall{{pid_of(batch.source), {earlier == -kForever ? 0 : earlier, ends.front()}},
              batch.source};
  if (process.usual && !process.usual->awaits_requests) {
    const UsualStep& usual = *process.usual;
    if (has_other_kernels(batch, usual)) doubt(process, ends.front());
    stall.span = slowest_stretch(process, usual, ends);
    stall.usual = usual.lengths.median;
    if (stall.length() < shortest_stall(usual)) return std::nullopt;
  } else if (!has_hung) {
    return std::nullopt;
  }
  process.longest_stall =
      std::min(std::max(process.longest_stall, stall.length()), kLongestUsualStall);
  process.is_doubted = true;
  last_change_ = std::max(last_change_, stall.span.end);
  return stall;
}

std::vector<Stall> StallWatch::silences(Time now) const {
  std::vector<Stall> found;
  for (const auto& [source, process] : processes_) {
    if (process.is_dismissed) continue;
    Stall stall{{pid_of(source), {process.last_work, now - kDelivery}}, source};
    if (process.usual && !process.usual->awaits_requests) {
      stall.usual = process.usual->lengths.median;
      stall.is_hang = stall.length() >=
                      std::max(shortest_hang(process.usual->lengths), 2 * process.longest_stall);
      if (stall.length() >= shortest_stall(*process.usual)) found.push_back(stall);
    } else if (process.unfinished_since) {
      stall.span.start = *process.unfinished_since;
      stall.is_hang = true;
      if (stall.length() >= kShortestStuckKernel &&
          stall.length() / kStepsInAHang >= process.longest_operation)
        found.push_back(stall);
    }
  }
  std::ranges::sort(found, std::greater{},
                    [](const Stall& one) { return std::pair(one.is_hang, one.length()); });
  return found;
}

void StallWatch::dismiss_silence(SourceId source) {
  if (const auto found = processes_.find(source); found != processes_.end())
    found->second.is_dismissed = true;
}

bool StallWatch::is_any_quiet(Time now) const {
  return processes_.empty() || std::ranges::any_of(processes_, [now](const auto& one) {
           return one.second.last_work < now - kSecond;
         });
}

}  // namespace warptrace
