#include <algorithm>
#include <map>
#include <optional>

#include "base/text.h"
#include "symbols/elf_file.h"
#include "target/probe/binary_file.h"

namespace warptrace::probe {
namespace {

using Dynamic = elf::DynamicEntry;

// ElfFile's errors name the file's path, which saved facts must not hold.
auto or_damaged(const auto& read) try { return read(); } catch (const FileError&) {
  throw;
} catch (const Error&) {
  BinaryFile::refuse_damage();
}

template <class Entry>
Entry entry_at(std::string_view bytes, std::uint64_t offset) {
  if (offset > bytes.size() || bytes.size() - offset < sizeof(Entry)) BinaryFile::refuse_damage();
  return number_at<Entry>(bytes, offset);
}

class ElfBinary : public BinaryFile {
 public:
  explicit ElfBinary(File file) : file_(std::move(file)), elf_(file_), segments_(elf_.segments()) {
    constexpr std::uint64_t kMaxEntries = 1024;
    const auto dynamic =
        std::ranges::find(segments_, elf::SegmentHeader::kDynamic, &elf::SegmentHeader::type);
    if (dynamic == segments_.end()) return;
    const std::uint64_t count = std::min(dynamic->file_size / sizeof(Dynamic), kMaxEntries);
    for (const Dynamic& entry : elf_.read_entries<Dynamic>(dynamic->offset, count)) {
      if (entry.tag == Dynamic::kEnd) break;
      tags_.emplace(entry.tag, entry.value);
    }
  }

  Linkage linkage() override {
    Linkage linkage;
    for (const auto& [tag, value] : tags_) {
      if (tag == Dynamic::kNeeded) linkage.needed.push_back(name_at(value));
      if (tag == Dynamic::kSoname) linkage.soname = name_at(value);
      if (tag != Dynamic::kRpath && tag != Dynamic::kRunpath) continue;
      const std::string list = name_at(value);
      for (const std::string_view entry : split(list, ':'))
        (tag == Dynamic::kRpath ? linkage.rpath : linkage.runpath).emplace_back(entry);
    }
    return linkage;
  }

  Symbols symbols() override {
    constexpr std::size_t kLongestInC = 128;
    Symbols symbols;
    const std::string table = section(".dynsym");
    const std::size_t count = table.size() / sizeof(elf::SymbolEntry);
    if (count == 0) return symbols;
    const std::string names =
        read_memory(value_of(Dynamic::kStrings), value_of(Dynamic::kStringsSize));
    const std::map<unsigned, std::string> libraries = libraries_by_version(names);
    const std::uint64_t versions_at = value_of(Dynamic::kVersions);
    const std::string versions =
        versions_at == 0 ? "" : read_memory(versions_at, count * sizeof(std::uint16_t));
    for (std::size_t index = 1; index < count; ++index) {
      const auto symbol = entry_at<elf::SymbolEntry>(table, index * sizeof(elf::SymbolEntry));
      if (symbol.name > names.size()) refuse_damage();
      const std::string_view name =
          string_at(std::string_view(names).substr(symbol.name, kLongestInC + 1), 0);
      if (name.starts_with("_Z") || name.size() > kLongestInC) continue;
      if (symbol.is_defined()) {
        symbols.exports.emplace(name);
      } else if (!symbol.is_weak()) {
        const auto version = number_at<std::uint16_t>(versions, index * sizeof(std::uint16_t));
        const auto library = libraries.find(version & elf::kVersionNumberMask);
        symbols.imports.push_back(
            {std::string(name), library == libraries.end() ? "" : library->second});
      }
    }
    return symbols;
  }

  std::string constants() override { return section(".rodata"); }

 private:
  static constexpr std::uint64_t kSmallPart = 16384;

  std::uint64_t value_of(Dynamic::Tag tag) const {
    const auto found = tags_.find(tag);
    return found == tags_.end() ? 0 : found->second;
  }

  std::string read_memory(std::uint64_t address, std::uint64_t size) {
    for (const elf::SegmentHeader& segment : segments_) {
      if (segment.type == elf::SegmentHeader::kLoad && address >= segment.address &&
          address - segment.address < segment.file_size)
        return read_up_to(file_, segment.offset + (address - segment.address), size);
    }
    refuse_damage();
  }

  std::string name_at(std::uint64_t offset) {
    return std::string(string_at(read_memory(value_of(Dynamic::kStrings) + offset, kSmallPart), 0));
  }

  std::string section(std::string_view name) {
    const ElfFile::Section* found = or_damaged([&] { return elf_.find(name); });
    return found == nullptr ? "" : read_up_to(file_, found->offset, found->size);
  }

  std::map<unsigned, std::string> libraries_by_version(std::string_view names) {
    std::map<unsigned, std::string> libraries;
    if (value_of(Dynamic::kVersionNeeds) == 0) return libraries;
    const std::string needs = read_memory(value_of(Dynamic::kVersionNeeds), kSmallPart);
    for (std::uint64_t need_at = 0, to_need = 1; to_need != 0; need_at += to_need) {
      const auto need = entry_at<elf::VersionNeed>(needs, need_at);
      const std::string_view library = string_at(names, need.file_name).substr(0, 255);
      for (std::uint64_t at = need_at + need.first_version, step = 1; step != 0; at += step) {
        const auto version = entry_at<elf::NeededVersion>(needs, at);
        libraries.try_emplace(version.number, library);
        step = version.next;
      }
      to_need = need.next;
    }
    return libraries;
  }

  File file_;
  ElfFile elf_;
  std::vector<elf::SegmentHeader> segments_;
  std::multimap<Dynamic::Tag, std::uint64_t> tags_;
};

// CUDA cannot use it, so nothing else about it matters.
class Elf32Binary : public BinaryFile {
 public:
  Linkage linkage() override { return {.is_32_bit = true}; }
  Symbols symbols() override { return {}; }
  std::string constants() override { return ""; }
};

}  // namespace

std::unique_ptr<BinaryFile> BinaryFile::open_elf(File file) {
  if (ElfFile::is_32_bit(file)) return std::make_unique<Elf32Binary>();
  return or_damaged([&] { return std::make_unique<ElfBinary>(std::move(file)); });
}

}  // namespace warptrace::probe
