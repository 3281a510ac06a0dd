// What the terminal and the viewer say of memory.
#pragma once

#include <string>

#include "analysis/memory/memory_summary.h"
#include "analysis/memory/shortage.h"
#include "report/page.h"

namespace warptrace {

// "at the peak 5.20 GiB live, 1.10 GiB cached and 780 MiB other, of 79.2 GiB; +128 MiB a step".
std::string describe_memory(const GpuMemory& gpu);

// A sentence on where all of the GPU's memory was.
std::string describe_shares(const MemoryShortage& shortage);

// "5.00 GiB in aten::addmm and 2.00 GiB in the backward pass". There must be some.
std::string describe_parts(const std::vector<OwnersPart>& parts);

// Those that are worth naming.
std::span<const LineShare> main_owners(const MemoryShortage& shortage);

// The shares, and the lines that held most.
void write_shortage(Page& page, const MemoryShortage& shortage);

}  // namespace warptrace
