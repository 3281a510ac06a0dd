// Text as people type it and editors save it.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace warptrace {

// These three know ASCII only.
std::string lower_case(std::string_view text);
constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
constexpr bool is_alphanumeric(char letter) {
  return is_digit(letter) || (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z');
}

// What follows the first `marker`, or "" if there is none.
std::string_view text_after(std::string_view text, std::string_view marker);

// A small file as UTF-8 without a byte order mark and with "\n" for line ends. It may be UTF-16.
std::string decode_text(std::string_view bytes);

// The fewest insertions, deletions, replacements and swaps that turn one into the other.
std::size_t edit_distance(std::string_view first, std::string_view second);

// The `count` names that are most like `typed`, nearest first.
std::vector<std::string> nearest_names(std::string_view typed, std::vector<std::string> names,
                                       std::size_t count);

}  // namespace warptrace
