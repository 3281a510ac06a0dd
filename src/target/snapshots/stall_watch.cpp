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

}  // namespace

Time StallWatch::shortest_stall(const UsualStep& usual) {
  return std::max({kShortestStall, kStepsInAStall * usual.lengths.median, 2 * usual.lengths.p99});
}

void StallWatch::set_usual(const std::map<SourceId, UsualStep>& usual) {
  for (auto& [source, process] : processes_) {
    const auto found = usual.find(source);
    if (found == usual.end()) continue;
    process.usual = found->second;
    process.is_doubted = false;
    process.ends = {process.last_work};
  }
}

void StallWatch::doubt_usual() {
  for (auto& [source, process] : processes_) process.is_doubted = true;
}

bool StallWatch::knows_all_steps() const {
  return std::ranges::all_of(
      processes_, [](const auto& one) { return one.second.usual && !one.second.is_doubted; });
}

std::optional<StallWatch::Stall> StallWatch::add(const Batch& batch) {
  if (batch.last) forget(batch.source);
  if (batch.last ||
      (batch.operations.empty() && batch.running.empty() && !processes_.contains(batch.source)))
    return std::nullopt;
  Watched& process = processes_[batch.source];
  if (batch.running.empty() || !batch.operations.empty()) process.unfinished_since.reset();
  if (!batch.running.empty() && !process.unfinished_since)
    process.unfinished_since = batch.running.front().start;

  std::vector<Time> ends;
  ends.reserve(batch.operations.size());
  for (const Operation& operation : batch.operations) {
    ends.push_back(operation.end);
    process.last_work = std::max(process.last_work, operation.end);
    process.longest_operation = std::max(process.longest_operation, duration(operation));
  }
  if (!process.usual || process.usual->awaits_requests || process.is_doubted) return std::nullopt;
  sort_nearly_sorted(ends, std::identity{});
  // What --range leaves out is no stall.
  if (!batch.pauses.empty()) process.ends.clear();
  Time longest = 0;
  for (const Time end : ends) {
    process.ends.push_back(end);
    longest = std::max(longest, end - process.ends.front());
    if (process.ends.size() > process.usual->operations) process.ends.pop_front();
  }
  if (longest < shortest_stall(*process.usual)) return std::nullopt;
  return Stall{longest, process.usual->lengths.median};
}

std::optional<StallWatch::Stall> StallWatch::silence(Time now) const {
  std::optional<Stall> longest;
  for (const auto& [source, process] : processes_) {
    const bool has_steps = process.usual && !process.usual->awaits_requests;
    if (!has_steps && !process.unfinished_since) continue;
    const Time length =
        now - kDelivery - (has_steps ? process.last_work : process.unfinished_since.value_or(now));
    const Time stuck = std::max(
        kShortestStuckKernel, kStepsInAHang * std::min(process.longest_operation, 3600 * kSecond));
    if (length < (has_steps ? shortest_stall(*process.usual) : stuck)) continue;
    const Stall stall{length, has_steps ? process.usual->lengths.median : 0,
                      !has_steps || length >= shortest_hang(process.usual->lengths)};
    if (!longest || std::pair(stall.is_hang, length) > std::pair(longest->is_hang, longest->length))
      longest = stall;
  }
  return longest;
}

bool StallWatch::is_any_quiet(Time now) const {
  return processes_.empty() || std::ranges::any_of(processes_, [now](const auto& one) {
           return one.second.last_work < now - kSecond;
         });
}

}  // namespace warptrace
