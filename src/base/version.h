#pragma once

#include <compare>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace warptrace {

// Numbers with dots between them, compared as numbers: 570.124 is after 570.26, and 9 equals 9.0.
class Version {
 public:
  Version() = default;  // unknown

  // Reads the numbers at the front of `text`, so "2.6.0.dev1+cu121" is 2.6.0. Unknown if none.
  explicit Version(std::string_view text);

  // The first version anywhere in `text`.
  static Version find_in(std::string_view text);

  explicit operator bool() const { return !parts_.empty(); }
  std::size_t size() const { return parts_.size(); }
  int part(std::size_t index) const { return index < parts_.size() ? parts_[index] : 0; }
  int major_part() const { return part(0); }

  // As it was written, with any leading zeros.
  const std::string& text() const { return text_; }

  // At most the first `count` numbers.
  Version first(std::size_t count) const;

  // Compares the numbers that both state, so a driver known only as "580" is not before 580.65.
  bool is_before(const Version& other) const;
  bool agrees_with(const Version& other) const;

  std::strong_ordering operator<=>(const Version& other) const;
  bool operator==(const Version& other) const { return std::is_eq(*this <=> other); }

 private:
  std::vector<int> parts_;
  std::string text_;
};

}  // namespace warptrace
