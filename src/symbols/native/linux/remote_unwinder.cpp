#include "symbols/native/linux/remote_unwinder.h"

#include "base/platform.h"
#include "symbols/dwarf_cursor.h"
#include "symbols/native/linux/frame_pointer.h"
#include "symbols/native/linux/frame_records.h"
#include "symbols/native/unwinder.h"

namespace warptrace {
namespace {

// DW_OP_*: those of signal frames, realigned stacks and procedure linkage tables.
enum ExpressionOpcode : std::uint8_t {
  kOpDeref = 0x06,
  kOpAnd = 0x1a,
  kOpPlus = 0x22,
  kOpPlusUconst = 0x23,
  kOpShl = 0x24,
  kOpGe = 0x2a,
  kOpLit0 = 0x30,
  kOpLit31 = 0x4f,
  kOpBreg0 = 0x70,
  kOpBreg31 = 0x8f,
};

using MaybeAddress = std::optional<Address>;

MaybeAddress load_word(const Memory& memory, MaybeAddress from) {
  Address word = 0;
  return from && memory.read(*from, &word, sizeof word) ? MaybeAddress(word) : std::nullopt;
}

MaybeAddress offset_by(MaybeAddress address, std::uint64_t offset) {
  return address ? MaybeAddress(*address + offset) : std::nullopt;
}

MaybeAddress register_value(const Registers& registers, std::uint64_t number) {
  return number < registers.values.size() ? registers.values[number] : std::nullopt;
}

MaybeAddress apply_binary(std::uint8_t opcode, MaybeAddress left, MaybeAddress right) {
  if (!left || !right) return std::nullopt;
  switch (opcode) {
    case kOpAnd:
      return *left & *right;
    case kOpPlus:
      return *left + *right;
    case kOpShl:
      return *right < 64 ? *left << *right : 0;
    case kOpGe:
      return static_cast<std::int64_t>(*left) >= static_cast<std::int64_t>(*right) ? 1 : 0;
    default:
      return std::nullopt;
  }
}

MaybeAddress evaluate_expression(std::string_view expression, const Memory& memory,
                                 const Registers& registers, MaybeAddress cfa) {
  std::vector<MaybeAddress> stack = {cfa};
  for (DwarfCursor cursor(expression); !cursor.is_at_end();) {
    const auto opcode = cursor.fixed<std::uint8_t>();
    if (opcode >= kOpLit0 && opcode <= kOpLit31) {
      stack.emplace_back(opcode - kOpLit0);
    } else if (opcode >= kOpBreg0 && opcode <= kOpBreg31) {
      stack.push_back(offset_by(register_value(registers, opcode - kOpBreg0), cursor.leb128(true)));
    } else if (opcode == kOpDeref) {
      stack.back() = load_word(memory, stack.back());
    } else if (opcode == kOpPlusUconst) {
      stack.back() = offset_by(stack.back(), cursor.leb128());
    } else {
      const MaybeAddress right = stack.back();
      stack.pop_back();
      if (stack.empty()) return std::nullopt;
      stack.back() = apply_binary(opcode, stack.back(), right);
    }
    if (!stack.back()) return std::nullopt;
  }
  return stack.back();
}

MaybeAddress apply_rule(const UnwindRule& rule, const Memory& memory, const Registers& registers,
                        MaybeAddress cfa) {
  switch (rule.kind) {
    case UnwindRule::kAtOffset:
      return load_word(memory, offset_by(cfa, rule.offset));
    case UnwindRule::kIsOffset:
      return offset_by(cfa, rule.offset);
    case UnwindRule::kIsRegister:
      return offset_by(register_value(registers, rule.source), rule.offset);
    case UnwindRule::kAtExpression:
      return load_word(memory, evaluate_expression(rule.expression, memory, registers, cfa));
    case UnwindRule::kIsExpression:
      return evaluate_expression(rule.expression, memory, registers, cfa);
    default:
      return std::nullopt;
  }
}

Registers registers_of_caller(const FrameRules& rules, const Memory& memory,
                              const Registers& registers) {
  const MaybeAddress cfa = apply_rule(rules.cfa, memory, registers, std::nullopt);
  Registers caller = registers;
  caller.values[Registers::kStackPointer] = cfa;
  caller.values[Registers::kInstruction] = std::nullopt;
  for (std::size_t number = 0; number < kUnwoundRegisters; ++number) {
    if (const UnwindRule& rule = rules.registers[number]; rule.kind != UnwindRule::kUnchanged)
      caller.values[number] = apply_rule(rule, memory, registers, cfa);
  }
  caller.values[Registers::kInstruction] = caller.values[rules.return_address_register];
  return caller;
}

}  // namespace

std::vector<Address> unwind_remote(const Memory& memory, const ModuleMap& modules,
                                   Registers registers) {
  std::vector<Address> frames;
  for (bool is_return_address = false; frames.size() < kMaxNativeFrames;) {
    const MaybeAddress next = registers.values[Registers::kInstruction];
    const MaybeAddress stack_pointer = registers.values[Registers::kStackPointer];
    if (!next || !stack_pointer) break;
    // A call that never returns may be the last instruction of its function.
    const Address instruction = *next - (is_return_address ? 1 : 0);
    const ModuleMap::Code* code = modules.find(instruction);
    if (code == nullptr) break;
    frames.push_back(instruction);
    if (kAarch64) {
      const std::vector<Address> calls = calls_by_frame_records(memory, modules, *stack_pointer);
      frames.insert(frames.end(), calls.begin(), calls.end());
      break;
    }
    if (code->eh_frame_header == 0) break;
    const auto rules = frame_rules_at(memory, code->eh_frame_header, instruction);
    if (!rules) break;
    MaybeAddress& frame_pointer = registers.values[Registers::kFramePointer];
    if (!frame_pointer && rules->cfa.kind == UnwindRule::kIsRegister &&
        rules->cfa.source == Registers::kFramePointer)
      frame_pointer = recover_frame_pointer(memory, modules, *rules, instruction, *stack_pointer);
    registers = registers_of_caller(*rules, memory, registers);
    is_return_address = !rules->is_signal_frame;
  }
  return frames;
}

}  // namespace warptrace
