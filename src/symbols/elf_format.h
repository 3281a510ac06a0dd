// The structures of the System V ABI's ELF-64, little-endian. <elf.h> has the same, but Windows
// lacks it, and either OS examines the other's files.
#pragma once

#include <array>
#include <cstdint>

namespace warptrace::elf {

struct FileHeader {
  std::array<char, 4> magic;
  std::uint8_t word_size;
  std::uint8_t byte_order;
  std::array<std::uint8_t, 10> more_identity;
  std::uint16_t type;
  std::uint16_t machine;
  std::uint32_t version;
  std::uint64_t entry;
  std::uint64_t segments_offset;
  std::uint64_t sections_offset;
  std::uint32_t flags;
  std::uint16_t header_size;
  std::uint16_t segment_header_size;
  std::uint16_t segment_count;
  std::uint16_t section_header_size;
  std::uint16_t section_count;
  std::uint16_t section_names_index;
};

constexpr std::uint8_t k32Bit = 1;
constexpr std::uint8_t k64Bit = 2;
constexpr std::uint8_t kLittleEndian = 1;
constexpr std::uint16_t kSharedObject = 3;
constexpr std::uint16_t kX8664 = 62;
constexpr std::uint16_t kAarch64 = 183;
constexpr std::uint16_t kIndexInFirstSection = 0xffff;

struct SegmentHeader {
  enum Type : std::uint32_t { kLoad = 1, kDynamic = 2, kEhFrameHeader = 0x6474E550 };

  Type type;
  std::uint32_t flags;
  std::uint64_t offset;
  std::uint64_t address;
  std::uint64_t physical_address;
  std::uint64_t file_size;
  std::uint64_t memory_size;
  std::uint64_t alignment;

  bool is_code() const { return type == kLoad && (flags & 1U) != 0; }
};

struct SectionHeader {
  std::uint32_t name;
  std::uint32_t type;
  std::uint64_t flags;
  std::uint64_t address;
  std::uint64_t offset;
  std::uint64_t size;
  std::uint32_t link;
  std::uint32_t info;
  std::uint64_t alignment;
  std::uint64_t entry_size;
};

struct SymbolEntry {
  std::uint32_t name;
  std::uint8_t info;
  std::uint8_t visibility;
  std::uint16_t section;
  std::uint64_t value;
  std::uint64_t size;

  bool is_defined() const { return section != 0; }
  bool is_function() const { return (info & 15U) == 2; }
  bool is_weak() const { return info >> 4 == 2; }
};

struct DynamicEntry {
  enum Tag : std::uint64_t {
    kEnd = 0,
    kNeeded = 1,
    kStrings = 5,
    kStringsSize = 10,
    kSoname = 14,
    kRpath = 15,
    kRunpath = 29,
    kVersions = 0x6FFFFFF0,
    kVersionDefinitions = 0x6FFFFFFC,
    kVersionNeeds = 0x6FFFFFFE,
  };

  Tag tag;
  std::uint64_t value;
};

// A library of which versioned symbols are needed. Its offsets count from itself.
struct VersionNeed {
  std::uint16_t revision;
  std::uint16_t version_count;
  std::uint32_t file_name;
  std::uint32_t first_version;
  std::uint32_t next;
};

struct NeededVersion {
  std::uint32_t hash;
  std::uint16_t flags;
  std::uint16_t number;
  std::uint32_t name;
  std::uint32_t next;

  bool is_weak() const { return (flags & 2U) != 0; }
};

// A version that a library gives to its symbols. Its offsets count from itself.
struct VersionDefinition {
  std::uint16_t revision;
  std::uint16_t flags;
  std::uint16_t number;
  std::uint16_t name_count;
  std::uint32_t hash;
  std::uint32_t first_name;  // where the offset of its name is
  std::uint32_t next;

  bool is_base() const { return (flags & 1U) != 0; }
};

constexpr std::uint16_t kVersionNumberMask = 0x7FFF;

static_assert(sizeof(FileHeader) == 64 && sizeof(SegmentHeader) == 56 &&
              sizeof(SectionHeader) == 64 && sizeof(SymbolEntry) == 24 &&
              sizeof(DynamicEntry) == 16 && sizeof(VersionNeed) == 16 &&
              sizeof(NeededVersion) == 16 && sizeof(VersionDefinition) == 20);

}  // namespace warptrace::elf
