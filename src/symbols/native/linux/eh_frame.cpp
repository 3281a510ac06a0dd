#include "symbols/native/linux/eh_frame.h"

#include <vector>

#include "symbols/dwarf_cursor.h"

namespace warptrace {
namespace {

constexpr std::uint32_t kMaxRecordSize = 1 << 20;
constexpr std::size_t kMaxRememberedRules = 64;

// DW_CFA_*. The last three have an operand in their low six bits.
enum class CfaOpcode : std::uint8_t {
  kNop = 0x00,
  kAdvanceLoc1 = 0x02,
  kAdvanceLoc2 = 0x03,
  kAdvanceLoc4 = 0x04,
  kOffsetExtended = 0x05,
  kRestoreExtended = 0x06,
  kUndefined = 0x07,
  kSameValue = 0x08,
  kRegister = 0x09,
  kRememberState = 0x0a,
  kRestoreState = 0x0b,
  kDefCfa = 0x0c,
  kDefCfaRegister = 0x0d,
  kDefCfaOffset = 0x0e,
  kDefCfaExpression = 0x0f,
  kExpression = 0x10,
  kOffsetExtendedSf = 0x11,
  kDefCfaSf = 0x12,
  kDefCfaOffsetSf = 0x13,
  kValOffset = 0x14,
  kValOffsetSf = 0x15,
  kValExpression = 0x16,
  kGnuArgsSize = 0x2e,
  kAdvanceLoc = 0x40,
  kOffset = 0x80,
  kRestore = 0xc0,
};

struct IndexEntry {
  Address function;
  Address description;
};

// Of the last function that starts at or before the instruction.
std::optional<IndexEntry> search_index(const Memory& memory, Address header, Address instruction) {
  // Version 1 with 32-bit fields, which is what every linker writes.
  if (memory.value<std::uint32_t>(header) != 0x3b031b01) return std::nullopt;
  const auto field = [&](std::uint64_t entry, std::uint64_t column) {
    return header +
           static_cast<Address>(memory.value<std::int32_t>(header + 12 + 8 * entry + 4 * column));
  };
  std::uint64_t low = 0;
  for (std::uint64_t high = memory.value<std::uint32_t>(header + 8); low < high;) {
    const std::uint64_t middle = (low + high) / 2;
    if (field(middle, 0) <= instruction) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  if (low == 0) return std::nullopt;
  return IndexEntry{field(low - 1, 0), field(low - 1, 1)};
}

// What follows its length. Empty if it cannot be read.
std::string read_record(const Memory& memory, Address record) {
  const auto size = memory.value<std::uint32_t>(record);
  std::string bytes(size <= kMaxRecordSize ? size : 0, '\0');
  return memory.read(record + 4, bytes.data(), bytes.size()) ? bytes : "";
}

// The index gives the only address that we need, so what this one is relative to does not matter.
std::uint64_t read_encoded(DwarfCursor& cursor, std::uint8_t encoding) {
  switch (encoding & 7U) {
    case 1:
      return cursor.leb128();
    case 2:
      return cursor.fixed<std::uint16_t>();
    case 3:
      return cursor.fixed<std::uint32_t>();
    default:
      return cursor.fixed<std::uint64_t>();
  }
}

// A common information entry, which many functions share.
struct Cie {
  std::uint64_t code_alignment = 0;
  std::uint64_t data_alignment = 0;
  std::uint64_t return_address_register = 0;
  std::uint8_t address_encoding = 0;
  bool has_augmentation = false;
  bool is_signal_frame = false;
  std::string_view program;
};

std::optional<Cie> parse_cie(std::string_view record) {
  DwarfCursor cursor(record);
  const auto id = cursor.fixed<std::uint32_t>();
  const auto version = cursor.fixed<std::uint8_t>();
  if (id != 0 || (version != 1 && version != 3)) return std::nullopt;
  const std::string_view augmentation = cursor.text();
  Cie cie{.code_alignment = cursor.leb128(),
          .data_alignment = cursor.leb128(true),
          .return_address_register = cursor.leb128(),
          .has_augmentation = augmentation.starts_with('z')};
  if (cie.return_address_register >= kUnwoundRegisters) return std::nullopt;
  DwarfCursor data(cursor.take(cie.has_augmentation ? cursor.leb128() : 0));
  for (const char letter : augmentation) {
    switch (letter) {
      case 'z':
        break;
      case 'L':
        data.take(1);
        break;
      case 'P':
        read_encoded(data, data.fixed<std::uint8_t>());
        break;
      case 'R':
        cie.address_encoding = data.fixed<std::uint8_t>();
        break;
      case 'S':
        cie.is_signal_frame = true;
        break;
      default:
        return std::nullopt;
    }
  }
  cie.program = cursor.take(record.size());
  return cie;
}

// Runs the programs that change the rules from one of a function's instructions to the next.
class CfaInterpreter {
 public:
  CfaInterpreter(const Cie& cie, Address function) : cie_(cie), location_(function) {
    rules_.function = function;
    rules_.return_address_register = cie.return_address_register;
    rules_.is_signal_frame = cie.is_signal_frame;
  }

  std::optional<FrameRules> rules_at(Address instruction, std::string_view program) {
    if (!run(cie_.program, instruction)) return std::nullopt;
    initial_ = rules_;
    return run(program, instruction) ? std::optional(rules_) : std::nullopt;
  }

 private:
  bool run(std::string_view program, Address instruction) {
    for (DwarfCursor cursor(program); !cursor.is_at_end() && location_ <= instruction;) {
      if (!execute(cursor)) return false;
    }
    return true;
  }

  bool execute(DwarfCursor& cursor) {
    using enum CfaOpcode;
    const auto byte = cursor.fixed<std::uint8_t>();
    const std::uint64_t operand = byte & 0x3fU;
    const auto opcode = static_cast<CfaOpcode>(byte < 0x40 ? byte : byte & 0xc0);
    switch (opcode) {
      case kNop:
        break;
      case kGnuArgsSize:
        cursor.leb128();
        break;
      case kAdvanceLoc:
        advance(operand);
        break;
      case kAdvanceLoc1:
        advance(cursor.fixed<std::uint8_t>());
        break;
      case kAdvanceLoc2:
        advance(cursor.fixed<std::uint16_t>());
        break;
      case kAdvanceLoc4:
        advance(cursor.fixed<std::uint32_t>());
        break;
      case kDefCfa:
        set_cfa_register(cursor.leb128());
        rules_.cfa.offset = cursor.leb128();
        break;
      case kDefCfaSf:
        set_cfa_register(cursor.leb128());
        rules_.cfa.offset = factored(cursor, true);
        break;
      case kDefCfaRegister:
        set_cfa_register(cursor.leb128());
        break;
      case kDefCfaOffset:
        rules_.cfa.offset = cursor.leb128();
        break;
      case kDefCfaOffsetSf:
        rules_.cfa.offset = factored(cursor, true);
        break;
      case kDefCfaExpression:
        rules_.cfa.kind = UnwindRule::kIsExpression;
        rules_.cfa.expression = cursor.take(cursor.leb128());
        break;
      case kRememberState:
        remembered_.push_back(rules_);
        return remembered_.size() <= kMaxRememberedRules;
      case kRestoreState:
        if (remembered_.empty()) return false;
        rules_ = std::move(remembered_.back());
        remembered_.pop_back();
        break;
      default:
        return set_rule(opcode, byte < 0x40 ? cursor.leb128() : operand, cursor);
    }
    return true;
  }

  bool set_rule(CfaOpcode opcode, std::uint64_t number, DwarfCursor& cursor) {
    using enum CfaOpcode;
    const bool is_unwound = number < kUnwoundRegisters;
    UnwindRule rule;
    switch (opcode) {
      case kSameValue:
        break;
      case kUndefined:
        rule.kind = UnwindRule::kUndefined;
        break;
      case kOffset:
      case kOffsetExtended:
      case kOffsetExtendedSf:
        rule = {UnwindRule::kAtOffset, factored(cursor, opcode == kOffsetExtendedSf)};
        break;
      case kValOffset:
      case kValOffsetSf:
        rule = {UnwindRule::kIsOffset, factored(cursor, opcode == kValOffsetSf)};
        break;
      case kRegister:
        rule = {.kind = UnwindRule::kIsRegister, .source = cursor.leb128()};
        break;
      case kExpression:
      case kValExpression:
        rule.kind = opcode == kExpression ? UnwindRule::kAtExpression : UnwindRule::kIsExpression;
        rule.expression = cursor.take(cursor.leb128());
        break;
      case kRestore:
      case kRestoreExtended:
        if (is_unwound) rule = initial_.registers[number];
        break;
      default:
        return false;
    }
    if (is_unwound) rules_.registers[number] = std::move(rule);
    return true;
  }

  void advance(std::uint64_t units) { location_ += units * cie_.code_alignment; }

  std::uint64_t factored(DwarfCursor& cursor, bool is_signed) const {
    return cursor.leb128(is_signed) * cie_.data_alignment;
  }

  void set_cfa_register(std::uint64_t number) {
    rules_.cfa.kind = UnwindRule::kIsRegister;
    rules_.cfa.source = number;
    rules_.cfa_register_set = location_;
  }

  const Cie& cie_;
  Address location_;
  FrameRules rules_;
  FrameRules initial_;
  std::vector<FrameRules> remembered_;
};

}  // namespace

std::optional<FrameRules> frame_rules_at(const Memory& memory, Address header,
                                         Address instruction) {
  const std::optional<IndexEntry> entry = search_index(memory, header, instruction);
  if (!entry) return std::nullopt;
  const std::string description = read_record(memory, entry->description);
  DwarfCursor cursor(description);
  const std::string common =
      read_record(memory, entry->description + 4 - cursor.fixed<std::uint32_t>());
  const std::optional<Cie> cie = parse_cie(common);
  if (!cie) return std::nullopt;
  read_encoded(cursor, cie->address_encoding);
  const std::uint64_t function_size = read_encoded(cursor, cie->address_encoding);
  if (instruction - entry->function >= function_size) return std::nullopt;
  if (cie->has_augmentation) cursor.take(cursor.leb128());
  return CfaInterpreter(*cie, entry->function)
      .rules_at(instruction, cursor.take(description.size()));
}

}  // namespace warptrace
