#include "base/unicode.h"

#include <bit>
#include <utility>

namespace warptrace {
namespace {

bool within(char32_t c, char32_t first, char32_t last) { return c >= first && c <= last; }

bool is_surrogate(char32_t c) { return within(c, 0xD800, 0xDFFF); }

bool steers_terminal(char32_t c) {
  return c < 0x20 || within(c, 0x7F, 0x9F) || within(c, 0x2028, 0x202E) ||
         within(c, 0x2066, 0x2069);
}

std::size_t columns(char32_t c) {
  if (within(c, 0x300, 0x36F) || within(c, 0x200B, 0x200F) || within(c, 0xFE00, 0xFE0F)) return 0;
  const bool wide = within(c, 0x1100, 0x115F) || within(c, 0x2E80, 0xA4CF) ||
                    within(c, 0xAC00, 0xD7A3) || within(c, 0xF900, 0xFAFF) ||
                    within(c, 0xFF00, 0xFF60) || within(c, 0x1F300, 0x1FAFF) ||
                    within(c, 0x20000, 0x3FFFD);
  return wide ? 2 : 1;
}

void append_escape(std::string& out, char32_t value) {
  const int digits = value > 0xFF ? 4 : 2;
  out += digits == 4 ? "\\u" : "\\x";
  for (int digit = digits - 1; digit >= 0; --digit) {
    out += "0123456789abcdef"[(value >> (4 * digit)) & 0xF];
  }
}

}  // namespace

std::optional<char32_t> pop_code_point(std::string_view& text) {
  const std::string_view whole = text;
  const auto lead = static_cast<unsigned char>(whole.front());
  text.remove_prefix(1);
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length == 0) return lead;
  if (length == 1 || length > 4 || length > whole.size()) return std::nullopt;

  char32_t value = lead & (0x7FU >> length);
  for (const char next : whole.substr(1, length - 1)) {
    if ((next & 0xC0) != 0x80) return std::nullopt;
    value = value << 6 | static_cast<char32_t>(next & 0x3F);
  }
  constexpr char32_t kSmallest[] = {0x80, 0x800, 0x10000};
  if (!within(value, kSmallest[length - 2], 0x10FFFF) || is_surrogate(value)) return std::nullopt;
  text.remove_prefix(length - 1);
  return value;
}

void append_utf8(std::string& out, char32_t code_point) {
  if (code_point > 0x10FFFF || is_surrogate(code_point)) code_point = kReplacementCharacter;
  if (code_point < 0x80) {
    out += static_cast<char>(code_point);
    return;
  }
  const int trailing = 1 + int{code_point >= 0x800} + int{code_point >= 0x10000};
  out += static_cast<char>((0xFF80U >> trailing) | (code_point >> (6 * trailing)));
  for (int i = trailing - 1; i >= 0; --i) {
    out += static_cast<char>(0x80 | ((code_point >> (6 * i)) & 0x3F));
  }
}

void Utf16Decoder::add(char32_t unit, std::string& out) {
  if (lead_ != 0 && within(unit, 0xDC00, 0xDFFF))
    return append_utf8(out, 0x10000 + ((std::exchange(lead_, 0) & 0x3FF) << 10 | (unit & 0x3FF)));
  finish(out);
  if (within(unit, 0xD800, 0xDBFF)) {
    lead_ = unit;
  } else {
    append_utf8(out, unit);
  }
}

void Utf16Decoder::add_bytes(std::string_view bytes, std::endian order, std::string& out) {
  const std::size_t high = order == std::endian::big ? 0 : 1;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    add(char32_t{static_cast<unsigned char>(bytes[at + high])} << 8 |
            static_cast<unsigned char>(bytes[at + 1 - high]),
        out);
  }
}

void Utf16Decoder::finish(std::string& out) {
  if (std::exchange(lead_, 0) != 0) append_utf8(out, kReplacementCharacter);
}

std::string valid_utf8(std::string_view text) {
  std::string valid;
  while (!text.empty()) append_utf8(valid, pop_code_point(text).value_or(kReplacementCharacter));
  return valid;
}

std::string to_utf8(std::wstring_view text) {
  std::string out;
  Utf16Decoder decoder;
  for (const wchar_t unit : text) decoder.add(std::char_traits<wchar_t>::to_int_type(unit), out);
  decoder.finish(out);
  return out;
}

std::string printable(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const auto first_byte = static_cast<unsigned char>(text.front());
    const std::optional<char32_t> c = pop_code_point(text);
    if (!c || steers_terminal(*c)) {
      append_escape(out, c.value_or(first_byte));
    } else {
      append_utf8(out, *c);
    }
  }
  return out;
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) width += columns(pop_code_point(text).value_or('?'));
  return width;
}

std::string elide(std::string_view text, std::size_t width) {
  if (display_width(text) <= width) return std::string(text);
  constexpr std::string_view kDots = "...";
  std::string out;
  for (std::size_t used = kDots.size(); !text.empty();) {
    const char32_t c = pop_code_point(text).value_or('?');
    used += columns(c);
    if (used > width) break;
    append_utf8(out, c);
  }
  return out.append(kDots.substr(0, width));
}

}  // namespace warptrace
