// Arm's functions link their frames: each that calls another keeps a record of two words, which
// are the address of its caller's record and its own return address.
#pragma once

#include <vector>

#include "symbols/native/linux/module_map.h"

namespace warptrace {

constexpr Address kReturnAddressInRecord = 8;

// With pointer authentication, a saved return address has a signature in its upper bits.
inline Address without_signature(Address saved) { return saved & ((Address{1} << 48) - 1); }

// The calls that led to a thread's present function, the innermost first, from its stack pointer
// alone. If that function is a leaf, it keeps no record, and the call of it is missing.
std::vector<Address> calls_by_frame_records(const Memory& memory, const ModuleMap& modules,
                                            Address stack_pointer);

}  // namespace warptrace
