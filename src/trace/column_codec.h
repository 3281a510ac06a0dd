// Stores a column of integers so that a general compressor does well on it: optionally as
// differences, less the smallest value, in as few bytes as the largest needs, and with the bytes
// of equal significance side by side. All arithmetic wraps around.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace warptrace {

// Encoded bytes, and the places where their statistics change: a good place for the compressor to
// start a new entropy table.
struct Encoded {
  std::string bytes;
  std::vector<std::size_t> breaks;

  // Appends `inner` behind its length.
  void append_sized(const Encoded& inner);
  void clear() {
    bytes.clear();
    breaks.clear();
  }
};

// Uses `values` as scratch space.
void encode_column(std::span<std::uint64_t> values, bool as_differences, Encoded& out);

// Throws MalformedChunk.
void decode_column(std::string_view bytes, std::span<std::uint64_t> values);

}  // namespace warptrace
