#include "symbols/native/linux/frame_records.h"

#include <optional>

#include "symbols/native/unwinder.h"

namespace warptrace {
namespace {

constexpr Address kInstructionSize = 4;
constexpr Address kMaxSizeBelowRecord = 1 << 18;

struct FrameRecord {
  Address callers_record = 0;
  Address return_address = 0;
};

std::optional<FrameRecord> record_at(const Memory& memory, const ModuleMap& modules,
                                     Address place) {
  FrameRecord record;
  if (!memory.read(place, &record, sizeof record)) return std::nullopt;
  record.return_address = without_signature(record.return_address);
  if (modules.find(record.return_address - kInstructionSize) == nullptr) return std::nullopt;
  return record;
}

bool follows_call(const Memory& memory, Address return_address) {
  const auto instruction = memory.value<std::uint32_t>(return_address - kInstructionSize);
  return (instruction & 0xfc000000) == 0x94000000 ||  // BL
         (instruction & 0xfefff000) == 0xd63f0000;    // BLR, also with authentication
}

// GCC puts it at the bottom of a frame, so at most a leaf's locals and a few arguments lie below.
Address find_first_record(const Memory& memory, const ModuleMap& modules, Address stack_pointer) {
  for (Address place = stack_pointer; place < stack_pointer + kMaxSizeBelowRecord;
       place += sizeof(Address)) {
    const std::optional<FrameRecord> record = record_at(memory, modules, place);
    if (record && follows_call(memory, record->return_address) && record->callers_record > place &&
        record_at(memory, modules, record->callers_record))
      return place;
  }
  return 0;
}

}  // namespace

std::vector<Address> calls_by_frame_records(const Memory& memory, const ModuleMap& modules,
                                            Address stack_pointer) {
  std::vector<Address> calls;
  Address place = find_first_record(memory, modules, stack_pointer);
  while (place != 0 && calls.size() < kMaxNativeFrames) {
    const std::optional<FrameRecord> record = record_at(memory, modules, place);
    if (!record) break;
    calls.push_back(record->return_address - kInstructionSize);
    place = record->callers_record > place ? record->callers_record : 0;
  }
  return calls;
}

}  // namespace warptrace
