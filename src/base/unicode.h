#pragma once

#include <bit>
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

// Turns UTF-16 code units into UTF-8, one at a time. Half a surrogate pair becomes U+FFFD.
class Utf16Decoder {
 public:
  void add(char32_t unit, std::string& out);
  // Takes whole units, and ignores an odd last byte.
  void add_bytes(std::string_view bytes, std::endian order, std::string& out);
  // To be called where the units end.
  void finish(std::string& out);

 private:
  char32_t lead_ = 0;
};

// With U+FFFD for each invalid byte, since other programs refuse such text.
std::string valid_utf8(std::string_view text);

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
