// Which stacks' live memory each level of a GPU changes. Summed up to a level, that gives its
// owners, and their total is its `live`: what no known block accounts for goes to the stack 0.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <vector>

#include "analysis/memory/memory_levels.h"

namespace warptrace {

struct LiveChange {
  StackId stack = 0;
  std::int64_t bytes = 0;
};

// Adds up changes by their stack.
class ChangeSums {
 public:
  void add(std::span<const LiveChange> changes);
  // The releases first. It is then empty.
  std::vector<LiveChange> take();

 private:
  std::map<StackId, std::int64_t> sums_;
};

// As for_each_memory_level(). The releases among the changes come first.
void for_each_live_change(
    const Trace& trace, const MemoryBlocks& blocks, Interval window,
    const std::function<void(const MemoryLevel&, std::span<const LiveChange>)>& visit);

}  // namespace warptrace
