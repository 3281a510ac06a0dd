#pragma once

#include <optional>

#include "symbols/native/linux/eh_frame.h"
#include "symbols/native/linux/module_map.h"

namespace warptrace {

// Works out rbp for an x86-64 function that keeps a frame pointer, where it was neither read from
// the thread nor saved by a callee. The function's prologue says how far above the stack pointer it
// lies, and a return address must lie next to it.
std::optional<Address> recover_frame_pointer(const Memory& memory, const ModuleMap& modules,
                                             const FrameRules& rules, Address instruction,
                                             Address stack_pointer);

}  // namespace warptrace
