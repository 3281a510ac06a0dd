#pragma once

#include <cstdint>
#include <set>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "trace/trace.h"

namespace warptrace {

// Ranges that are never closed pile up without end. From this many on, a list takes no further
// range of a name that it has.
constexpr std::size_t kMaxRepeatedRanges = 64;

inline auto outer_first_key(const Trace& trace, Index range) {
  return std::tuple(trace.ranges[range].start, -trace.ranges[range].end, range);
}

// Follows which nested ranges apply to each thread as time moves forward: its own, and the push/pop
// ranges of the main thread, so that a training step includes the backward pass that another thread
// launches. A thread that has ranges of the same name as the main thread's goes by its own.
// StartEndRanges has the ranges that do not nest.
class OpenRanges {
 public:
  explicit OpenRanges(const Trace& trace);

  // Returns a number that stays the same for as long as the answer of list() for the thread does.
  std::uint64_t advance(Index thread, Time now);

  // Replaces `ranges` with the indices of those that began at `since` or later, outermost first.
  void list(Index thread, Time since, std::vector<Index>& ranges) const;

 private:
  struct Stack {
    std::vector<Index> ranges;
    Time first_end = kForever;
    std::uint64_t changes = 0;
  };

  void open(Stack& stack, Index range);
  std::uint64_t close_before(Stack& stack, Time now);
  Index uncover(Index range, Time now);

  const Trace& trace_;
  std::vector<bool> is_unnested_;
  Index next_ = 0;
  std::vector<Stack> by_thread_;
  std::vector<Index> main_thread_;
  std::set<std::pair<Index, StringId>> nested_names_;  // with the thread that has them
  std::unordered_map<Index, Index> covered_by_;        // see open()
};

}  // namespace warptrace
