#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace warptrace {

constexpr char32_t kReplacementCharacter = 0xFFFD;

// Removes one character from the front of non-empty `text`. Where the UTF-8 is invalid, it removes
// one byte and returns nothing.
std::optional<char32_t> pop_code_point(std::string_view& text);
void append_utf8(std::string& out, char32_t code_point);

// From UTF-16 or UTF-32, whichever wchar_t holds here.
std::string to_utf8(std::wstring_view text);

// `text` made harmless for a terminal: control characters, direction overrides and invalid bytes
// are spelled out as escapes.
std::string printable(std::string_view text);

// Terminal columns that printable text takes.
std::size_t display_width(std::string_view text);

// Printable text cut to at most `width` columns, ending in "..." if it was cut.
std::string elide(std::string_view text, std::size_t width);

}  // namespace warptrace
