#pragma once

#include <cstdint>

namespace warptrace {

// The memory that this process can hope to use: the machine's, or its container's if that is less.
std::uint64_t machine_memory();

// Hands the heap's unused pages back to the machine, which the allocator would keep.
void release_free_memory();

}  // namespace warptrace
