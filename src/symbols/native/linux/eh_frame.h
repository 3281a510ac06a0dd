// Reads a loaded module's call frame information, as section 6.4 of DWARF 5 and the Linux Standard
// Base's chapter on .eh_frame define it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "symbols/memory.h"

namespace warptrace {

// By DWARF's numbers. Unwinding needs none of the vector registers, which come after these.
constexpr std::size_t kUnwoundRegisters = 17;

// How to get one of the caller's values. Offsets count from the canonical frame address (CFA),
// which is the caller's stack pointer. Negative ones wrap around.
struct UnwindRule {
  enum Kind : std::uint8_t {
    kUnchanged,
    kUndefined,
    kAtOffset,
    kIsOffset,
    kIsRegister,  // plus the offset
    kAtExpression,
    kIsExpression,
  };

  Kind kind = kUnchanged;
  std::uint64_t offset = 0;
  std::uint64_t source = 0;  // the register of kIsRegister
  std::string expression;
};

struct FrameRules {
  Address function = 0;          // where it starts
  Address cfa_register_set = 0;  // where the CFA's present register took over
  UnwindRule cfa;
  std::array<UnwindRule, kUnwoundRegisters> registers;
  std::uint64_t return_address_register = 0;
  bool is_signal_frame = false;  // its caller was interrupted, and made no call
};

// `header` is the address of the module's .eh_frame_hdr. Nothing if the tables do not cover the
// instruction, or are damaged.
std::optional<FrameRules> frame_rules_at(const Memory& memory, Address header, Address instruction);

}  // namespace warptrace
