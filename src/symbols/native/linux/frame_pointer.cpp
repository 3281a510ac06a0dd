#include "symbols/native/linux/frame_pointer.h"

#include <algorithm>

#include "symbols/elf_file.h"

namespace warptrace {
namespace {

constexpr std::uint64_t kFrameAlignment = 16;
constexpr std::uint64_t kMaxPrologueSize = 64;
constexpr std::uint64_t kMaxPushedArgumentsSize = 64;
constexpr std::uint64_t kMaxAllocaSize = 1 << 18;

std::uint64_t size_of_saved_registers(const FrameRules& rules) {
  std::uint64_t deepest = rules.cfa.offset;
  for (const UnwindRule& rule : rules.registers) {
    if (rule.kind == UnwindRule::kAtOffset) deepest = std::max(deepest, -rule.offset);
  }
  return deepest - rules.cfa.offset;
}

std::uint64_t size_of_locals(const Memory& memory, Address prologue, Address instruction) {
  std::string code(std::min(kMaxPrologueSize, instruction - prologue), '\0');
  if (!memory.read(prologue, code.data(), code.size())) return 0;
  for (std::string_view rest = code; !rest.empty(); rest.remove_prefix(1)) {
    if (rest.starts_with("\x48\x83\xec")) return number_at<std::uint8_t>(rest, 3);   // sub rsp, n
    if (rest.starts_with("\x48\x81\xec")) return number_at<std::uint32_t>(rest, 3);  // sub rsp, n
    if (rest.starts_with("\x48\x83\xc4\x80")) return 128;  // add rsp, -128
  }
  return 0;
}

std::optional<Address> direct_callee(const Memory& memory, Address return_address) {
  if (memory.value<std::uint8_t>(return_address - 5) != 0xe8) return std::nullopt;
  return return_address + static_cast<Address>(memory.value<std::int32_t>(return_address - 4));
}

// Its opcode is FF /2, and its length depends on the operand.
bool follows_indirect_call(const Memory& memory, Address return_address) {
  return std::ranges::any_of(std::array<Address, 5>{2, 3, 4, 6, 7}, [&](Address length) {
    return (memory.value<std::uint16_t>(return_address - length) & 0x38ffU) == 0x10ff;
  });
}

bool is_return_from_signal(const Memory& memory, const ModuleMap::Code& code, Address address) {
  const std::optional<FrameRules> rules = frame_rules_at(memory, code.eh_frame_header, address);
  return rules && rules->is_signal_frame;
}

}  // namespace

std::optional<Address> recover_frame_pointer(const Memory& memory, const ModuleMap& modules,
                                             const FrameRules& rules, Address instruction,
                                             Address stack_pointer) {
  const Address above_locals = stack_pointer + size_of_saved_registers(rules) +
                               size_of_locals(memory, rules.cfa_register_set, instruction);
  const Address lowest = (above_locals + kFrameAlignment - 1) / kFrameAlignment * kFrameAlignment;
  for (std::uint64_t extra = 0; extra <= kMaxAllocaSize; extra += kFrameAlignment) {
    Address return_address = 0;
    if (!memory.read(lowest + extra + 8, &return_address, sizeof return_address)) break;
    const ModuleMap::Code* code = modules.find(return_address);
    if (code == nullptr) continue;
    const std::optional<Address> callee = direct_callee(memory, return_address);
    if (callee == rules.function) return lowest + extra;
    // Unused locals hold old return addresses, so any other counts only where one is expected.
    if (extra <= kMaxPushedArgumentsSize &&
        (callee || follows_indirect_call(memory, return_address) ||
         is_return_from_signal(memory, *code, return_address)))
      return lowest + extra;
  }
  return std::nullopt;
}

}  // namespace warptrace
