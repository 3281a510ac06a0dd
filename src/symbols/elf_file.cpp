#include "symbols/elf_file.h"

#include <algorithm>
#include <cstddef>

namespace warptrace {

std::string_view string_at(std::string_view table, std::uint64_t offset) {
  constexpr std::size_t kLongest = 1 << 16;  // or a table without NULs would take quadratic time
  table = table.substr(std::min<std::uint64_t>(offset, table.size()), kLongest);
  return table.substr(0, table.find('\0'));
}

ElfFile::ElfFile(File& file, std::uint64_t start)
    : file_(file), start_(start), header_(read_entries<elf::FileHeader>(start, 1).front()) {
  if (std::string_view(header_.magic.data(), header_.magic.size()) != "\177ELF" ||
      header_.word_size != elf::k64Bit || header_.byte_order != elf::kLittleEndian)
    throw Error(file.path() + " is no 64-bit ELF file");
}

bool ElfFile::is_32_bit(File& file) {
  std::string identity(offsetof(elf::FileHeader, word_size) + 1, '\0');
  file.seek(0);
  file.read(identity);
  return identity.back() == elf::k32Bit;
}

std::vector<elf::SegmentHeader> ElfFile::segments() const {
  return read_entries<elf::SegmentHeader>(start_ + header_.segments_offset, header_.segment_count);
}

const std::vector<ElfFile::Section>& ElfFile::sections() const {
  return sections_ ? *sections_ : sections_.emplace(read_sections());
}

std::vector<ElfFile::Section> ElfFile::read_sections() const {
  if (header_.sections_offset == 0) return {};
  const std::uint64_t table_at = start_ + header_.sections_offset;
  // A dump of a full GPU has more sections than the file's header can count.
  const auto first = read_entries<elf::SectionHeader>(table_at, 1).front();
  const std::uint32_t count =
      header_.section_count != 0 ? header_.section_count : static_cast<std::uint32_t>(first.size);
  const std::uint32_t names_at = header_.section_names_index == elf::kIndexInFirstSection
                                     ? first.link
                                     : header_.section_names_index;

  const auto headers = read_entries<elf::SectionHeader>(table_at, count);
  const std::string names =
      names_at < count ? read(start_ + headers[names_at].offset, headers[names_at].size) : "";
  std::vector<Section> sections;
  for (const elf::SectionHeader& header : headers) {
    sections.push_back({.name = std::string(string_at(names, header.name)),
                        .type = header.type,
                        .address = header.address,
                        .offset = start_ + header.offset,
                        .size = header.size,
                        .link = header.link,
                        .info = header.info,
                        .entry_size = header.entry_size});
  }
  return sections;
}

const ElfFile::Section* ElfFile::find(std::string_view name) const {
  const auto found = std::ranges::find(sections(), name, &Section::name);
  return found == sections().end() ? nullptr : &*found;
}

std::string ElfFile::read(std::uint64_t offset, std::uint64_t size) const {
  const std::uint64_t length = file_.size();
  if (offset > length || size > length - offset) throw Error(file_.path() + " is cut off");
  std::string bytes(size, '\0');
  file_.seek(offset);
  file_.read(bytes);
  return bytes;
}

std::string ElfFile::function_at(std::uint64_t address) const {
  const Section* section = find(".symtab");
  if (section == nullptr || section->link >= sections().size()) return {};
  std::uint64_t smallest = UINT64_MAX;
  std::uint32_t name = 0;
  for (const elf::SymbolEntry& symbol :
       read_entries<elf::SymbolEntry>(section->offset, section->size / sizeof(elf::SymbolEntry))) {
    if (symbol.is_function() && symbol.size < smallest && address - symbol.value < symbol.size) {
      smallest = symbol.size;
      name = symbol.name;
    }
  }
  return std::string(string_at(read(sections()[section->link]), name));
}

}  // namespace warptrace
