#pragma once

#include <set>

#include "analysis/memory/memory_blocks.h"

namespace warptrace {

// The stacks that, up to a moment, have again and again replaced a tensor with a slightly larger
// one, as appending with torch.cat does. It needs no steps.
std::set<StackId> find_rebuilt_buffers(const Trace& trace, const MemoryBlocks& blocks, Index device,
                                       MemoryMoment until);

}  // namespace warptrace
