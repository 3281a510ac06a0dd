#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/nanoseconds.h"

namespace warptrace {

// Reads "250us", "100ms", "1.5s", "5m" or "2h" exactly. Throws Error on anything else.
Time parse_duration(std::string_view text);

std::string format_duration(Time duration);             // "20.0 ms"
std::string format_bytes(std::uint64_t bytes);          // "64.0 MiB"
std::string format_bandwidth(double bytes_per_second);  // "55.1 GB/s"
std::string format_count(std::uint64_t count);          // "1,000,000"
std::string format_share(Time part, Time whole);        // "12.5%"

// "1 kernel", "2 kernels"; `plural` is for nouns that take more than an "s".
std::string count_of(std::uint64_t count, std::string_view noun, std::string_view plural = {});

}  // namespace warptrace
