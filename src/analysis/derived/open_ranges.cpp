#include "analysis/derived/open_ranges.h"

#include <algorithm>

#include "analysis/derived/unnested_ranges.h"
#include "trace/range_order.h"

namespace warptrace {

OpenRanges::OpenRanges(const Trace& trace)
    : trace_(trace),
      is_unnested_(find_unnested_ranges(trace)),
      by_thread_(trace.threads.size()),
      main_thread_(main_threads(trace)) {
  for (const Range& range : trace.ranges) {
    if (range.kind == RangeKind::kNested) nested_names_.emplace(range.thread, range.name);
  }
}

std::uint64_t OpenRanges::advance(Index thread, Time now) {
  for (; next_ < trace_.ranges.size() && trace_.ranges[next_].start <= now; ++next_) {
    const Range& range = trace_.ranges[next_];
    if (!names_work(range.kind) || is_unnested_[next_] || range.end <= now) continue;
    Stack& stack = by_thread_[range.thread];
    close_before(stack, now);
    open(stack, next_);
  }
  const Index main = main_thread_[trace_.threads[thread].process];
  return close_before(by_thread_[thread], now) +
         (main == kNone ? 0 : close_before(by_thread_[main], now));
}

// In a deep stack, a new range takes the place of the last one of its name while it is open.
void OpenRanges::open(Stack& stack, Index range) {
  const auto has_same_name = [&](Index other) {
    return trace_.ranges[other].name == trace_.ranges[range].name;
  };
  if (stack.ranges.size() >= kMaxRepeatedRanges) {
    const auto last =
        std::ranges::find_if(stack.ranges.rbegin(), stack.ranges.rend(), has_same_name);
    if (last != stack.ranges.rend()) {
      covered_by_[range] = *last;
      stack.ranges.erase(std::next(last).base());
    }
  }
  stack.ranges.push_back(range);
  stack.first_end = std::min(stack.first_end, trace_.ranges[range].end);
  ++stack.changes;
}

// The range itself if it is still open, or else one that it had taken the place of, or kNone.
Index OpenRanges::uncover(Index range, Time now) {
  while (trace_.ranges[range].end <= now) {
    const auto covered = covered_by_.extract(range);
    if (covered.empty()) return kNone;
    range = covered.mapped();
  }
  return range;
}

std::uint64_t OpenRanges::close_before(Stack& stack, Time now) {
  if (stack.first_end > now) return stack.changes;
  stack.first_end = kForever;
  for (Index& range : stack.ranges) {
    range = uncover(range, now);
    if (range != kNone) stack.first_end = std::min(stack.first_end, trace_.ranges[range].end);
  }
  std::erase(stack.ranges, kNone);
  return ++stack.changes;
}

void OpenRanges::list(Index thread, Time since, std::vector<Index>& ranges) const {
  ranges.clear();
  const auto add_from = [&](const Stack& stack, const auto& applies) {
    for (const Index index : stack.ranges) {
      if (const Range& range = trace_.ranges[index]; range.start >= since && applies(range))
        ranges.push_back(index);
    }
  };
  const Index process = trace_.threads[thread].process;
  if (const Index main = main_thread_[process]; main != kNone && main != thread) {
    add_from(by_thread_[main], [&](const Range& range) {
      return range.kind == RangeKind::kNested && !nested_names_.contains({thread, range.name});
    });
  }
  add_from(by_thread_[thread], [](const Range& /*range*/) { return true; });
  std::ranges::sort(ranges, {}, [this](Index index) { return outer_first_key(trace_, index); });
}

}  // namespace warptrace
