#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace warptrace {

// What is not known is empty, or 0.
struct StackFrame {
  std::string function;  // may be mangled
  std::string file;
  std::uint32_t line = 0;
  std::string module;  // the program's or library's file name

  bool operator==(const StackFrame&) const = default;
};

// The innermost frame is first.
using Stack = std::vector<StackFrame>;

// A line for each frame, with tabs between its fields.
std::string stack_to_text(const Stack& stack);
Stack stack_from_text(std::string_view text);

}  // namespace warptrace
