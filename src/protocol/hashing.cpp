#include "protocol/hashing.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/file.h"

namespace warptrace {
namespace {

constexpr std::string_view kDigits = "0123456789abcdef";

std::string digits_of(XXH128_hash_t hash) {
  XXH128_canonical_t canonical;
  XXH128_canonicalFromHash(&canonical, hash);
  return to_hex({reinterpret_cast<const char*>(&canonical), sizeof canonical});
}

}  // namespace

std::string hash_of(std::string_view bytes) {
  return digits_of(XXH3_128bits(bytes.data(), bytes.size()));
}

std::string content_hash(const std::string& path) {
  File file(path, File::Mode::kRead);
  XXH3_state_t state;
  XXH3_128bits_reset(&state);
  std::string buffer(std::size_t{128} << 10, '\0');
  while (const std::size_t count = file.read(buffer))
    XXH3_128bits_update(&state, buffer.data(), count);
  return digits_of(XXH3_128bits_digest(&state));
}

std::string to_hex(std::string_view bytes) {
  std::string digits;
  for (const char byte : bytes) {
    const auto value = static_cast<unsigned char>(byte);
    digits += {kDigits[value >> 4], kDigits[value & 15]};
  }
  return digits;
}

std::string from_hex(std::string_view digits) {
  if (digits.size() % 2 != 0 || digits.find_first_not_of(kDigits) != std::string_view::npos)
    throw Error("the argument is not hexadecimal");
  std::string bytes;
  for (std::size_t at = 0; at < digits.size(); at += 2)
    bytes += static_cast<char>(kDigits.find(digits[at]) << 4 | kDigits.find(digits[at + 1]));
  return bytes;
}

}  // namespace warptrace
