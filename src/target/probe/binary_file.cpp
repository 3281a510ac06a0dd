// The offsets are those of the System V ABI's ELF-64 and of Microsoft's PE format. <elf.h> and
// <winnt.h> have the same, but each exists on one OS only, and either OS examines both.
#include "target/probe/binary_file.h"

#include <algorithm>
#include <map>

#include "base/text.h"

namespace warptrace::probe {
namespace {

using std::uint64_t;

[[noreturn]] void refuse_damage() { throw Error("it is cut short or damaged"); }

uint64_t number(std::string_view bytes, uint64_t at, std::size_t size) {
  if (at > bytes.size() || bytes.size() - at < size) refuse_damage();
  uint64_t value = 0;
  for (std::size_t index = size; index-- > 0;)
    value = value << 8 | static_cast<unsigned char>(bytes[at + index]);
  return value;
}

std::string_view string_at(std::string_view bytes, uint64_t at) {
  constexpr std::size_t kLongest = 16384;
  if (at > bytes.size()) refuse_damage();
  const std::string_view rest = bytes.substr(at, kLongest);
  return rest.substr(0, rest.find('\0'));
}

// A file, and where its parts go in memory.
class Image : public BinaryFile {
 public:
  explicit Image(File file) : file_(std::move(file)), size_(file_.size()) {}

 protected:
  struct Part {
    uint64_t address = 0;
    uint64_t offset = 0;
    uint64_t size = 0;
    std::string name;
  };

  // Fewer bytes where the file ends first.
  std::string read(uint64_t offset, uint64_t size) {
    constexpr uint64_t kMost = uint64_t{64} << 20;
    if (offset > size_) refuse_damage();
    std::string bytes(std::min({size, size_ - offset, kMost}), '\0');
    file_.seek(offset);
    bytes.resize(file_.read(bytes));
    return bytes;
  }

  std::string read_memory(uint64_t address, uint64_t size) {
    for (const Part& part : parts_) {
      if (address >= part.address && address - part.address < part.size)
        return read(part.offset + (address - part.address), size);
    }
    refuse_damage();
  }

  void add_part(Part part) { parts_.push_back(std::move(part)); }

  std::string read_part(std::string_view name) {
    const auto part = std::ranges::find(parts_, name, &Part::name);
    return part == parts_.end() ? "" : read(part->offset, part->size);
  }

 private:
  File file_;
  uint64_t size_;
  std::vector<Part> parts_;
};

class Elf : public Image {
 public:
  explicit Elf(File file) : Image(std::move(file)), header_(read(0, 64)) {
    if (is_32_bit()) return;
    constexpr uint64_t kEntry = 56;
    constexpr uint64_t kLoad = 1;
    constexpr uint64_t kDynamic = 2;
    const uint64_t count = number(header_, 56, 2);
    const std::string table = read(number(header_, 32, 8), count * kEntry);
    Part dynamic;
    for (uint64_t at = 0; at < count * kEntry; at += kEntry) {
      const Part part{number(table, at + 16, 8), number(table, at + 8, 8),
                      number(table, at + 32, 8)};
      if (number(table, at, 4) == kLoad) add_part(part);
      if (number(table, at, 4) == kDynamic) dynamic = part;
    }
    const std::string tags = read(dynamic.offset, std::min<uint64_t>(dynamic.size, 16384));
    for (uint64_t at = 0; at < dynamic.size && number(tags, at, 8) != 0; at += 16)
      tags_.emplace(number(tags, at, 8), number(tags, at + 8, 8));
  }

  Linkage linkage() override {
    Linkage linkage{.is_32_bit = is_32_bit()};
    for (const auto& [kind, value] : tags_) {
      if (kind == kNeeded) linkage.needed.push_back(name_at(value));
      if (kind == kSoname) linkage.soname = name_at(value);
      if (kind != kRpath && kind != kRunpath) continue;
      const std::string list = name_at(value);
      for (const std::string_view entry : split(list, ':'))
        (kind == kRpath ? linkage.rpath : linkage.runpath).emplace_back(entry);
    }
    return linkage;
  }

  Symbols symbols() override {
    constexpr uint64_t kEntry = 24;
    constexpr uint64_t kWeak = 2;
    Symbols symbols;
    const std::string table = section(".dynsym");
    if (table.empty()) return symbols;
    const std::string names = read_memory(tag(kStrings), tag(kStringsSize));
    const std::map<uint64_t, std::string> libraries = libraries_by_version(names);
    const std::string versions =
        tag(kVersions) == 0 ? "" : read_memory(tag(kVersions), table.size() / kEntry * 2);
    for (uint64_t at = kEntry; at + kEntry <= table.size(); at += kEntry) {
      constexpr std::size_t kLongestInC = 128;
      const std::string_view name = string_at(names, number(table, at, 4));
      if (name.starts_with("_Z") || name.size() > kLongestInC) continue;
      if (number(table, at + 6, 2) != 0) {
        symbols.exports.emplace(name);
      } else if (number(table, at + 4, 1) >> 4 != kWeak) {
        const auto library =
            libraries.find(versions.empty() ? 0 : number(versions, at / kEntry * 2, 2) & 0x7FFF);
        symbols.imports.push_back(
            {std::string(name), library == libraries.end() ? "" : library->second});
      }
    }
    return symbols;
  }

  std::string constants() override { return section(".rodata"); }

 private:
  enum Tag : uint64_t {
    kNeeded = 1,
    kStrings = 5,
    kStringsSize = 10,
    kSoname = 14,
    kRpath = 15,
    kRunpath = 29,
    kVersions = 0x6FFFFFF0,
    kVersionNeeds = 0x6FFFFFFE,
  };

  bool is_32_bit() const { return number(header_, 4, 1) == 1; }

  uint64_t tag(Tag kind) const {
    const auto found = tags_.find(kind);
    return found == tags_.end() ? 0 : found->second;
  }

  std::string name_at(uint64_t offset) {
    return std::string(string_at(read_memory(tag(kStrings) + offset, 16384), 0));
  }

  std::string section(std::string_view name) {
    constexpr uint64_t kEntry = 64;
    const uint64_t count = is_32_bit() ? 0 : number(header_, 60, 2);
    if (count == 0) return "";
    const std::string table = read(number(header_, 40, 8), count * kEntry);
    const auto content = [&](uint64_t index) {
      return read(number(table, index * kEntry + 24, 8), number(table, index * kEntry + 32, 8));
    };
    const std::string names = content(number(header_, 62, 2));
    for (uint64_t index = 0; index < count; ++index) {
      if (string_at(names, number(table, index * kEntry, 4)) == name) return content(index);
    }
    return "";
  }

  std::map<uint64_t, std::string> libraries_by_version(std::string_view names) {
    std::map<uint64_t, std::string> libraries;
    if (tag(kVersionNeeds) == 0) return libraries;
    const std::string needs = read_memory(tag(kVersionNeeds), 16384);
    for (uint64_t need = 0, to_need = 1; to_need != 0; need += to_need) {
      const std::string_view library = string_at(names, number(needs, need + 4, 4)).substr(0, 255);
      for (uint64_t at = need + number(needs, need + 8, 4), step = 1; step != 0; at += step) {
        libraries.try_emplace(number(needs, at + 6, 2), library);
        step = number(needs, at + 12, 4);
      }
      to_need = number(needs, need + 12, 4);
    }
    return libraries;
  }

  std::string header_;
  std::multimap<uint64_t, uint64_t> tags_;
};

class Pe : public Image {
 public:
  explicit Pe(File file) : Image(std::move(file)) {
    constexpr uint64_t kEntry = 40;
    const uint64_t start = number(read(0, 64), 60, 4);
    header_ = read(start, 264);
    if (number(header_, 0, 4) != 0x4550) refuse_damage();
    const uint64_t count = number(header_, 6, 2);
    const std::string table = read(start + 24 + number(header_, 20, 2), count * kEntry);
    for (uint64_t at = 0; at < count * kEntry; at += kEntry) {
      add_part({number(table, at + 12, 4), number(table, at + 20, 4), number(table, at + 16, 4),
                std::string(string_at(table, at).substr(0, 8))});
    }
  }

  Linkage linkage() override {
    constexpr uint64_t kEntry = 20;
    Linkage linkage{.is_32_bit = number(header_, 24, 2) == 0x10B, .file_version = file_version()};
    const uint64_t imports = linkage.is_32_bit ? 0 : number(header_, 144, 4);
    if (imports == 0) return linkage;
    const std::string table = read_memory(imports, 512 * kEntry);
    for (uint64_t at = 12; number(table, at, 4) != 0; at += kEntry)
      linkage.needed.emplace_back(string_at(read_memory(number(table, at, 4), 260), 0));
    return linkage;
  }

  Symbols symbols() override { return {}; }
  std::string constants() override { return read_part(".rdata"); }

 private:
  Version file_version() {
    const std::string resources = read_part(".rsrc");
    const std::size_t at = resources.find("\xBD\x04\xEF\xFE");  // VS_FIXEDFILEINFO's signature
    if (at == std::string::npos) return {};
    const auto word = [&](uint64_t offset) { return number(resources, at + offset, 2); };
    return Version(concat(word(10), ".", word(8), ".", word(14), ".", word(12)));
  }

  std::string header_;
};

}  // namespace

std::unique_ptr<BinaryFile> BinaryFile::open(File file) {
  std::string magic(4, '\0');
  magic.resize(file.read(magic));
  if (magic == "\177ELF") return std::make_unique<Elf>(std::move(file));
  if (magic.starts_with("MZ")) return std::make_unique<Pe>(std::move(file));
  throw Error(magic.empty() ? "it is empty" : "it is neither an ELF file nor a DLL");
}

}  // namespace warptrace::probe
