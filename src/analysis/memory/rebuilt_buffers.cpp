#include "analysis/memory/rebuilt_buffers.h"

#include <unordered_map>
#include <vector>

namespace warptrace {

std::set<StackId> find_rebuilt_buffers(const Trace& trace, const MemoryBlocks& blocks, Index device,
                                       MemoryMoment until) {
  constexpr std::size_t kMinReplacements = 5;
  struct Records {
    std::vector<std::uint64_t> sizes;  // each larger than all before, and made while that was live
    Time last_end = 0;
  };
  std::unordered_map<StackId, Records> by_stack;
  for (Index row = 0; row < until.tensor_rows; ++row) {
    const TensorAllocation& change = trace.tensor_allocations[row];
    if (change.bytes <= 0 || change.stack == 0 || trace.device_of(change) != device) continue;
    Records& own = by_stack[change.stack];
    const MemoryBlock block = blocks.tensor(row);
    if (!own.sizes.empty() && own.last_end < block.start) own.sizes.clear();
    if (!own.sizes.empty() && block.bytes <= own.sizes.back()) continue;
    own.sizes.push_back(block.bytes);
    own.last_end = block.end;
  }
  std::set<StackId> stacks;
  for (const auto& [stack, own] : by_stack) {
    // Sizes that only vary soon stop rising, and a search for the largest batch doubles them.
    const std::uint64_t halfway = own.sizes[own.sizes.size() / 2];
    if (own.sizes.size() > kMinReplacements && own.sizes.back() > halfway + halfway / 4 &&
        own.sizes.back() / 3 < halfway)
      stacks.insert(stack);
  }
  return stacks;
}

}  // namespace warptrace
