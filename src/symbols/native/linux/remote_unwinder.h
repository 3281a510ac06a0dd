// Takes the native stack of a thread of another process, by .eh_frame on x86-64 and by frame
// records on Arm.
//
// Debian's static libunwind cannot serve: it is not position-independent, and it replaces the
// functions with which libgcc throws exceptions.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "symbols/native/linux/eh_frame.h"
#include "symbols/native/linux/module_map.h"

namespace warptrace {

// Only the instruction and the stack pointer must be known.
struct Registers {
  static constexpr std::size_t kFramePointer = 6;
  static constexpr std::size_t kStackPointer = 7;
  static constexpr std::size_t kInstruction = 16;

  std::array<std::optional<Address>, kUnwoundRegisters> values;  // by x86-64's DWARF numbers
};

// An address within the present instruction of each frame, the innermost first. It ends early at
// code without unwind tables, and at memory that cannot be read.
std::vector<Address> unwind_remote(const Memory& memory, const ModuleMap& modules,
                                   Registers registers);

}  // namespace warptrace
