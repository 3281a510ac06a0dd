// Other tools' numbers have 64 bits and a sign. One that does not fit our field must not wrap
// around to something plausible, so it becomes the largest, which trace/impossible_values.h then
// reports.
#pragma once

#include <cstdint>
#include <utility>

namespace warptrace {

constexpr std::uint32_t narrow_size(std::int64_t size) {
  return std::in_range<std::uint32_t>(size) ? static_cast<std::uint32_t>(size) : UINT32_MAX;
}

constexpr std::int32_t narrow_ordinal(std::int64_t ordinal) {
  return std::in_range<std::int32_t>(ordinal) ? static_cast<std::int32_t>(ordinal) : INT32_MAX;
}

// A large one may be an address, whose low half tells streams apart well enough.
constexpr std::uint32_t narrow_stream_id(std::int64_t id) {
  return id < 0 ? UINT32_MAX : static_cast<std::uint32_t>(id);
}

}  // namespace warptrace
