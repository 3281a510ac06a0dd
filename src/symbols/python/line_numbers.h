#pragma once

#include <cstdint>
#include <string_view>

namespace warptrace::python {

// The line of the instruction at a byte offset, by the line table of a code object of Python
// 3.`minor`. 0 if the instruction has no line.
std::uint32_t line_at(std::uint32_t minor, std::string_view table, std::int32_t first_line,
                      std::int32_t offset);

}  // namespace warptrace::python
