#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"

namespace warptrace {

// The little-endian number at `offset`, or 0 if `bytes` ends before it does.
template <class Number>
Number number_at(std::string_view bytes, std::uint64_t offset) {
  Number value{};
  if (offset <= bytes.size() && sizeof value <= bytes.size() - offset)
    std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

// The sections of a 64-bit ELF file, or of one that lies inside another. It reads only what it is
// asked for, and throws Error if the file is something else or is cut.
class ElfFile {
 public:
  struct Section {
    std::string name;
    std::uint32_t type = 0;
    std::uint64_t address = 0;
    std::uint64_t offset = 0;  // in the outermost file
    std::uint64_t size = 0;
    std::uint32_t link = 0;
    std::uint32_t info = 0;
    std::uint64_t entry_size = 0;
  };

  explicit ElfFile(File& file, std::uint64_t start = 0);

  const std::vector<Section>& sections() const { return sections_; }
  const Section* find(std::string_view name) const;

  std::string read(std::uint64_t offset, std::uint64_t size) const;
  std::string read(const Section& section) const { return read(section.offset, section.size); }

  // The name of the smallest function that holds `address`, or "".
  std::string function_at(std::uint64_t address) const;

 private:
  File& file_;
  std::vector<Section> sections_;
};

}  // namespace warptrace
