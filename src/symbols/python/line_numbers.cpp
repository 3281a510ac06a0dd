// CPython describes the three formats in Objects/lnotab_notes.txt and InternalDocs/code_objects.md.
#include "symbols/python/line_numbers.h"

#include <algorithm>

namespace warptrace::python {
namespace {

// Pairs of steps, in bytes and in lines. The line changes at the end of the bytes.
std::int64_t line_in_3_9(std::string_view table, std::int64_t line, std::int64_t offset) {
  for (; table.size() >= 2; table.remove_prefix(2)) {
    offset -= static_cast<std::uint8_t>(table[0]);
    if (offset < 0) break;
    line += static_cast<std::int8_t>(table[1]);
  }
  return line;
}

// The same pairs, but the line changes at their start.
std::int64_t line_in_3_10(std::string_view table, std::int64_t line, std::int64_t offset) {
  constexpr std::int8_t kNoLine = -128;
  for (; table.size() >= 2; table.remove_prefix(2)) {
    const auto step = static_cast<std::int8_t>(table[1]);
    if (step != kNoLine) line += step;
    offset -= static_cast<std::uint8_t>(table[0]);
    if (offset < 0) return step == kNoLine ? 0 : line;
  }
  return 0;
}

std::int64_t signed_varint(std::string_view bytes) {
  std::int64_t value = 0;
  for (std::size_t at = 0; at < std::min<std::size_t>(bytes.size(), 6); ++at) {
    value |= std::int64_t{bytes[at] & 63} << (6 * at);
    if ((bytes[at] & 64) == 0) break;
  }
  return value % 2 == 1 ? -(value / 2) : value / 2;
}

// Only the first byte of an entry has its top bit set. It holds a kind and a length.
std::int64_t line_from_3_11(std::string_view table, std::int64_t line, std::int64_t offset) {
  constexpr int kFirstOneLine = 10;
  constexpr int kFirstVarint = 13;
  constexpr int kNoLocation = 15;
  for (std::size_t at = 0; at < table.size(); ++at) {
    const int head = static_cast<std::uint8_t>(table[at]);
    if (head < 128) continue;
    const int kind = head >> 3 & 15;
    if (kind >= kFirstOneLine && kind < kFirstVarint) line += kind - kFirstOneLine;
    if (kind >= kFirstVarint && kind < kNoLocation) line += signed_varint(table.substr(at + 1));
    offset -= std::int64_t{2} * ((head & 7) + 1);
    if (offset < 0) return kind == kNoLocation ? 0 : line;
  }
  return 0;
}

}  // namespace

std::uint32_t line_at(std::uint32_t minor, std::string_view table, std::int32_t first_line,
                      std::int32_t offset) {
  const auto decode = minor == 10 ? line_in_3_10 : line_from_3_11;
  const std::int64_t line =
      offset < 0 ? first_line : (minor == 9 ? line_in_3_9 : decode)(table, first_line, offset);
  return static_cast<std::uint32_t>(std::clamp<std::int64_t>(line, 0, INT32_MAX));
}

}  // namespace warptrace::python
