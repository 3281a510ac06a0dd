#pragma once

#include <cstdint>
#include <string_view>

#include "symbols/stack_frame.h"

namespace warptrace {

// The file and line of an instruction, and then those of the calls that it was inlined into. Takes
// a cubin's .debug_line: DWARF 2 to 4, with NVIDIA's extension for inlining, which no library that
// we could link into the agent knows. Empty if the table has no such address, or is damaged.
Stack lines_at(std::string_view table, std::uint64_t address);

}  // namespace warptrace
