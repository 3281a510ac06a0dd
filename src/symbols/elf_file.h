#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "symbols/elf_format.h"

namespace warptrace {

// The little-endian number at `offset`, or 0 if `bytes` ends before it does.
template <class Number>
Number number_at(std::string_view bytes, std::uint64_t offset) {
  Number value{};
  if (offset <= bytes.size() && sizeof value <= bytes.size() - offset)
    std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

// The text from `offset` up to the next NUL, or "" if `table` ends before it.
std::string_view string_at(std::string_view table, std::uint64_t offset);

// A 64-bit ELF file, or one that lies inside another. It reads only what it is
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

  static bool is_32_bit(File& file);

  std::uint16_t machine() const { return header_.machine; }
  bool is_position_independent() const { return header_.type == elf::kSharedObject; }
  std::vector<elf::SegmentHeader> segments() const;
  const std::vector<Section>& sections() const;
  const Section* find(std::string_view name) const;

  std::string read(std::uint64_t offset, std::uint64_t size) const;
  std::string read(const Section& section) const { return read(section.offset, section.size); }

  template <class Entry>
  std::vector<Entry> read_entries(std::uint64_t offset, std::uint64_t count) const {
    const std::string bytes = read(offset, count * sizeof(Entry));
    std::vector<Entry> entries(count);
    if (count > 0) std::memcpy(entries.data(), bytes.data(), bytes.size());
    return entries;
  }

  // The name of the smallest function that holds `address`, or "".
  std::string function_at(std::uint64_t address) const;

 private:
  std::vector<Section> read_sections() const;

  File& file_;
  std::uint64_t start_;
  elf::FileHeader header_;
  // The loader needs no sections, so a file whose table of them is cut may still be of use.
  mutable std::optional<std::vector<Section>> sections_;
};

}  // namespace warptrace
