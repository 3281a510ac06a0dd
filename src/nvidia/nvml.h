#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/library.h"

namespace warptrace::nvml {

std::optional<Library> load_library();

// What NVML knows without starting CUDA.
struct Inventory {
  std::string driver_version;                       // "580.65.06"
  std::vector<std::uint32_t> compute_capabilities;  // 10 * major + minor, one per GPU
};

// Nothing if NVML is missing or does not start.
std::optional<Inventory> take_inventory();

}  // namespace warptrace::nvml
