#include "base/version.h"

#include <algorithm>

#include "base/text.h"

namespace warptrace {
namespace {

constexpr std::string_view kDigits = "0123456789";

}  // namespace

Version::Version(std::string_view text) {
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t end = std::min(text.find_first_not_of(kDigits, at), text.size());
    const auto number = parse_number<int>(text.substr(at, end - at));
    if (!number) break;
    parts_.push_back(*number);
    text_ = text.substr(0, end);
    if (end == text.size() || text[end] != '.') break;
    at = end + 1;
  }
}

Version Version::find_in(std::string_view text) {
  return Version(text.substr(std::min(text.find_first_of(kDigits), text.size())));
}

Version Version::first(std::size_t count) const {
  if (count >= size()) return *this;
  std::size_t end = 0;
  for (std::size_t index = 0; index < count; ++index) end = text_.find('.', end + 1);
  return Version(std::string_view(text_).substr(0, end));
}

bool Version::is_before(const Version& other) const {
  return first(other.size()) < other.first(size());
}

bool Version::agrees_with(const Version& other) const {
  return *this && other && first(other.size()) == other.first(size());
}

std::strong_ordering Version::operator<=>(const Version& other) const {
  for (std::size_t index = 0; index < std::max(size(), other.size()); ++index) {
    if (part(index) != other.part(index)) return part(index) <=> other.part(index);
  }
  return std::strong_ordering::equal;
}

}  // namespace warptrace
