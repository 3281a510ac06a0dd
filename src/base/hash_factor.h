#pragma once

#include <cstdint>

namespace warptrace {

// 2^64 over the golden ratio. Multiplying by it spreads similar keys over the upper bits.
constexpr std::uint64_t kHashFactor = 0x9E3779B97F4A7C15;

}  // namespace warptrace
