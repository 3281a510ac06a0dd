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
  std::array<std::uint32_t, 7> unused;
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

}  // namespace warptrace::nvtx
