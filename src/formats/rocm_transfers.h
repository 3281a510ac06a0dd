#pragma once

#include <optional>
#include <string_view>

#include "trace/records.h"

namespace warptrace {

// ROCm does many copies and memsets with kernels of its runtime, and profilers list those, and some
// transfers by its DMA engines, as kernels. Gives what a "kernel" of this name really is, if so.
std::optional<Work> rocm_transfer_named(std::string_view kernel_name);

}  // namespace warptrace
