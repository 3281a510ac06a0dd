// NVTX's interface for tools, version 3: the program's NVTX code hands us tables of function
// slots, and we fill them. tests/nvidia/abi_check.cpp holds this against NVIDIA's headers.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace warptrace::nvtx {

enum class Module : std::uint32_t { kCore = 1, kCore2 = 5 };

enum class Core : std::uint32_t {
  kMarkEx = 1,
  kMarkA = 2,
  kMarkW = 3,
  kRangeStartEx = 4,
  kRangeStartA = 5,
  kRangeStartW = 6,
  kRangeEnd = 7,
  kRangePushEx = 8,
  kRangePushA = 9,
  kRangePushW = 10,
  kRangePop = 11,
  kNameThreadA = 14,
  kNameThreadW = 15,
};

enum class Core2 : std::uint32_t {
  kMarkEx = 1,
  kRangeStartEx = 2,
  kRangeEnd = 3,
  kRangePushEx = 4,
  kRangePop = 5,
  kRegisterStringA = 10,
  kRegisterStringW = 11,
  kDomainCreateA = 12,
  kDomainCreateW = 13,
};

enum class MessageType : std::int32_t { kAscii = 1, kUnicode = 2, kRegistered = 3 };

struct EventAttributes {
  std::uint16_t version;
  std::uint16_t size;
  std::array<std::uint32_t, 3> unused;
  std::uint32_t payload_type;
  std::uint32_t payload_count;
  const void* payload;
  MessageType message_type;
  const void* message;
};

using Function = void (*)();
constexpr std::uint32_t kCallbacksTable = 1;

struct Callbacks {
  std::size_t size;
  int (*get_slots)(Module module, Function*** slots, unsigned* count);
};

using GetExportTable = const void* (*)(std::uint32_t id);

// Extensions are attached through an entry point of their own. The one for payloads has its own
// ways to open and close ranges, which a program may mix with the plain ones, as NCCL does.

constexpr std::uint16_t kPayloadModule = 2;
constexpr std::uint32_t kExtendedPayload = 0xDFBD0009;  // as an event's payload_type

enum class PayloadCall : std::uint32_t {
  kRegisterSchema = 0,
  kMark = 2,
  kRangePush = 3,
  kRangePop = 4,
  kRangeStart = 5,
  kRangeEnd = 6,
  kDomainIsEnabled = 7,
};

struct ExtensionSegment {
  std::size_t id;
  std::size_t slot_count;
  Function* slots;
};

// Indexed by an entry's type. The `size` of the first is the number of them.
struct PayloadType {
  std::uint16_t size;
  std::uint16_t alignment;
};

struct Extension {
  std::uint16_t nvtx_version;
  std::uint16_t size;
  std::uint16_t module;
  std::uint16_t compatibility;  // its high byte changes when the slots do
  std::size_t segment_count;
  ExtensionSegment* segments;
  Function unused;
  const PayloadType* payload_types;
};

struct Payload {
  std::uint64_t schema;
  std::size_t size;
  const void* data;
};

constexpr std::uint64_t kEntryIsPointer = 1 << 1;
constexpr std::uint64_t kEntryIsElsewhere = 3 << 2;  // it holds an offset
constexpr std::uint64_t kEntryArrayBits = 7 << 4;
constexpr std::uint64_t kEntryIsFixedArray = 1 << 4;
constexpr std::uint64_t kEntryIsZeroTerminated = 2 << 4;
constexpr std::uint64_t kEntryIsMessage = 1 << 10;

constexpr std::uint64_t kTypeString = 75;
constexpr std::uint64_t kTypeUtf8String = 76;
constexpr std::uint64_t kTypeRegisteredString = 80;

struct SchemaEntry {
  std::uint64_t flags;
  std::uint64_t type;  // 0 ends a list whose length is not given
  const char* label;
  const char* unused_1;
  std::uint64_t length;
  std::uint64_t offset;  // 0: right behind the entry before
  std::array<const void*, 2> unused_2;
};

// Which fields of a Schema are set.
constexpr std::uint64_t kSchemaHasName = 1 << 1;
constexpr std::uint64_t kSchemaHasEntries = 1 << 4;
constexpr std::uint64_t kSchemaHasEntryCount = 1 << 5;
constexpr std::uint64_t kSchemaHasAlignment = 1 << 7;
constexpr std::uint64_t kSchemaHasId = 1 << 8;

constexpr std::uint64_t kFirstDynamicSchemaId = std::uint64_t{1} << 32;

struct Schema {
  std::uint64_t fields;
  const char* name;
  std::array<std::uint64_t, 2> unused;
  const SchemaEntry* entries;
  std::size_t entry_count;
  std::size_t static_size;
  std::size_t alignment;
  std::uint64_t id;
};

}  // namespace warptrace::nvtx
