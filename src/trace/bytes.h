#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.h"

namespace warptrace {

static_assert(std::endian::native == std::endian::little,
              "headers are stored as they lie in memory");

// A chunk's content breaks the format although its checksum holds.
class MalformedChunk : public Error {
 public:
  using Error::Error;
};

inline void append_varint(std::string& out, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) out += static_cast<char>(value | 0x80);
  out += static_cast<char>(value);
}

// Reads untrusted bytes. Throws MalformedChunk instead of leaving them.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  bool empty() const { return rest_.empty(); }

  std::string_view bytes(std::uint64_t count) {
    if (count > rest_.size()) throw MalformedChunk("a length reaches past the end");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  std::uint64_t varint() {
    std::uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const auto byte = static_cast<unsigned char>(bytes(1).front());
      value |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return value;
    }
    throw MalformedChunk("a number is too long");
  }

  std::string_view sized_bytes() { return bytes(varint()); }

 private:
  std::string_view rest_;
};

}  // namespace warptrace
