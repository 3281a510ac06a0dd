#pragma once

#include <cstdint>

namespace warptrace {

// 2^64 over the golden ratio. Multiplying by it spreads similar keys over the upper bits.
constexpr std::uint64_t kHashFactor = 0x9E3779B97F4A7C15;

constexpr std::uint64_t mixed(std::uint64_t hash, std::uint64_t value) {
  hash = (hash ^ value) * kHashFactor;
  return (hash ^ hash >> 32) + 1;
}

}  // namespace warptrace
