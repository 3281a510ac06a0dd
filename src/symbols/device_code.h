#pragma once

#include <cstdint>
#include <string>

namespace warptrace {

enum class DeviceCode : std::uint8_t {
  kUnseen,      // it may be in a library, or made at run time
  kOptimised,   // all of it
  kDebuggable,  // some was built with -G
};

// How the kernels inside a Linux program were built.
DeviceCode device_code_of(const std::string& program);

}  // namespace warptrace
