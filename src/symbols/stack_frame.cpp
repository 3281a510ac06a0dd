#include "symbols/stack_frame.h"

#include <algorithm>

#include "base/text.h"

namespace warptrace {
namespace {

std::string field(std::string text) {
  std::ranges::replace_if(text, [](char letter) { return letter == '\t' || letter == '\n'; }, ' ');
  return text;
}

}  // namespace

std::string stack_to_text(const Stack& stack) {
  std::string text;
  for (const StackFrame& frame : stack) {
    text += concat(field(frame.function), "\t", field(frame.file), "\t", frame.line, "\t",
                   field(frame.module), "\n");
  }
  return text;
}

Stack stack_from_text(std::string_view text) {
  Stack stack;
  for (std::string_view rest : split(text, '\n')) {
    const auto next = [&rest] {
      const std::string_view part = rest.substr(0, rest.find('\t'));
      rest.remove_prefix(std::min(part.size() + 1, rest.size()));
      return std::string(part);
    };
    stack.push_back({.function = next(),
                     .file = next(),
                     .line = parse_number<std::uint32_t>(next()).value_or(0),
                     .module = next()});
  }
  return stack;
}

}  // namespace warptrace
