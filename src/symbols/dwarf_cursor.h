#pragma once

#include <cstdint>
#include <string_view>

#include "symbols/elf_file.h"

namespace warptrace {

// Reads DWARF's encodings from bytes that may be damaged. Past their end, it gives zeros.
class DwarfCursor {
 public:
  explicit DwarfCursor(std::string_view bytes) : rest_(bytes) {}

  bool is_at_end() const { return rest_.empty(); }

  std::string_view take(std::uint64_t size) {
    const std::string_view part = rest_.substr(0, size);
    rest_.remove_prefix(part.size());
    return part;
  }
  template <class Number>
  Number fixed() {
    return number_at<Number>(take(sizeof(Number)), 0);
  }
  std::string_view text() {
    const std::string_view part = take(rest_.find('\0'));
    take(1);
    return part;
  }
  // LEB128. A negative number wraps around, as the sums that it goes into do.
  std::uint64_t leb128(bool is_signed = false) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64;) {
      const auto byte = fixed<std::uint8_t>();
      value |= std::uint64_t{byte & 0x7fU} << shift;
      shift += 7;
      if (byte >= 0x80) continue;
      return is_signed && byte >= 0x40 && shift < 64 ? value | (UINT64_MAX << shift) : value;
    }
    return value;
  }

 private:
  std::string_view rest_;
};

}  // namespace warptrace
