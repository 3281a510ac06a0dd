#include "symbols/elf_file.h"

#include <algorithm>

namespace warptrace {
namespace {

constexpr std::uint64_t kHeaderSize = 64;  // of the file, and of a section
constexpr std::uint64_t kSymbolSize = 24;
constexpr std::uint16_t kLookInFirstSection = 0xffff;
constexpr unsigned kFunctionSymbol = 2;

std::string string_at(std::string_view table, std::uint64_t offset) {
  table.remove_prefix(std::min<std::uint64_t>(offset, table.size()));
  return std::string(table.substr(0, table.find('\0')));
}

}  // namespace

ElfFile::ElfFile(File& file, std::uint64_t start) : file_(file) {
  const std::string header = read(start, kHeaderSize);
  if (!header.starts_with("\177ELF\2\1")) throw Error(file.path() + " is no 64-bit ELF file");
  if (number_at<std::uint64_t>(header, 40) == 0) return;
  const std::uint64_t table_at = start + number_at<std::uint64_t>(header, 40);

  // A dump of a full GPU has more sections than the file's header can count.
  const std::string first = read(table_at, kHeaderSize);
  std::uint64_t count = number_at<std::uint16_t>(header, 60);
  std::uint32_t names_at = number_at<std::uint16_t>(header, 62);
  if (count == 0) count = number_at<std::uint32_t>(first, 32);
  if (names_at == kLookInFirstSection) names_at = number_at<std::uint32_t>(first, 40);

  const std::string table = read(table_at, count * kHeaderSize);
  for (std::uint64_t at = 0; at < table.size(); at += kHeaderSize) {
    sections_.push_back({.type = number_at<std::uint32_t>(table, at + 4),
                         .address = number_at<std::uint64_t>(table, at + 16),
                         .offset = start + number_at<std::uint64_t>(table, at + 24),
                         .size = number_at<std::uint64_t>(table, at + 32),
                         .link = number_at<std::uint32_t>(table, at + 40),
                         .info = number_at<std::uint32_t>(table, at + 44),
                         .entry_size = number_at<std::uint64_t>(table, at + 56)});
  }
  const std::string names = names_at < count ? read(sections_[names_at]) : "";
  for (std::uint64_t index = 0; index < count; ++index)
    sections_[index].name = string_at(names, number_at<std::uint32_t>(table, index * kHeaderSize));
}

const ElfFile::Section* ElfFile::find(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &Section::name);
  return found == sections_.end() ? nullptr : &*found;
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
  if (section == nullptr || section->link >= sections_.size()) return {};
  const std::string symbols = read(*section);
  std::uint64_t smallest = UINT64_MAX;
  std::uint32_t name = 0;
  for (std::uint64_t at = 0; at < symbols.size(); at += kSymbolSize) {
    const auto size = number_at<std::uint64_t>(symbols, at + 16);
    if ((number_at<std::uint8_t>(symbols, at + 4) & 15U) == kFunctionSymbol && size < smallest &&
        address - number_at<std::uint64_t>(symbols, at + 8) < size) {
      smallest = size;
      name = number_at<std::uint32_t>(symbols, at);
    }
  }
  return string_at(read(sections_[section->link]), name);
}

}  // namespace warptrace
