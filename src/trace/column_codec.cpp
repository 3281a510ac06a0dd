#include "trace/column_codec.h"

#include <algorithm>
#include <numeric>

#include "trace/bytes.h"

namespace warptrace {
namespace {

constexpr std::uint64_t kPlain = 0;
constexpr std::uint64_t kDifferences = 1;

std::uint64_t zigzag(std::int64_t value) {
  return (static_cast<std::uint64_t>(value) << 1) ^ static_cast<std::uint64_t>(value >> 63);
}

std::uint64_t unzigzag(std::uint64_t value) { return (value >> 1) ^ (0 - (value & 1)); }

}  // namespace

void Encoded::append_sized(const Encoded& inner) {
  append_varint(bytes, inner.bytes.size());
  for (const std::size_t at : inner.breaks) breaks.push_back(bytes.size() + at);
  bytes += inner.bytes;
}

void encode_column(std::span<std::uint64_t> values, bool as_differences, Encoded& out) {
  append_varint(out.bytes, as_differences ? kDifferences : kPlain);
  if (as_differences) {
    // The first value is far from the differences, and would widen them all.
    append_varint(out.bytes, values.front());
    std::adjacent_difference(values.begin(), values.end(), values.begin());
    values = values.subspan(1);
  }
  std::int64_t lowest = values.empty() ? 0 : INT64_MAX;
  std::int64_t highest = values.empty() ? 0 : INT64_MIN;
  for (const std::uint64_t value : values) {
    lowest = std::min(lowest, static_cast<std::int64_t>(value));
    highest = std::max(highest, static_cast<std::int64_t>(value));
  }
  const auto base = static_cast<std::uint64_t>(lowest);
  const auto width = (std::bit_width(static_cast<std::uint64_t>(highest) - base) + 7U) / 8U;
  append_varint(out.bytes, zigzag(lowest));
  append_varint(out.bytes, width);

  for (unsigned plane = 0; plane < width; ++plane) {
    const std::size_t at = out.bytes.size();
    out.bytes.resize(at + values.size());
    std::ranges::transform(values, &out.bytes[at], [base, plane](std::uint64_t value) {
      return static_cast<char>((value - base) >> (8 * plane));
    });
    out.breaks.push_back(out.bytes.size());
  }
}

void decode_column(std::string_view bytes, std::span<std::uint64_t> values) {
  ByteReader reader(bytes);
  const std::uint64_t coding = reader.varint();
  if (coding > kDifferences) throw MalformedChunk("unknown column coding");
  std::span<std::uint64_t> stored = values;
  if (coding == kDifferences && !values.empty()) {
    values.front() = reader.varint();
    stored = values.subspan(1);
  }
  std::ranges::fill(stored, unzigzag(reader.varint()));
  const std::uint64_t width = reader.varint();
  if (width > sizeof(std::uint64_t)) throw MalformedChunk("a column is too wide");
  for (unsigned plane = 0; plane < width; ++plane) {
    const std::string_view digits = reader.bytes(stored.size());
    for (std::size_t row = 0; row < stored.size(); ++row) {
      stored[row] += std::uint64_t{static_cast<unsigned char>(digits[row])} << (8 * plane);
    }
  }
  if (coding == kDifferences) std::partial_sum(values.begin(), values.end(), values.begin());
}

}  // namespace warptrace
