#pragma once

#include <optional>
#include <string>

#include "symbols/fault_site.h"

namespace warptrace {

// Reads what the driver writes under CUDA_ENABLE_COREDUMP_ON_EXCEPTION, as cudacoredump.h specifies
// it. We read it ourselves, since a target may have no cuda-gdb, and 13.0's crashes on some dumps.
// Nothing if it shows no fault. Throws Error if the file is no such dump.
std::optional<FaultSite> read_gpu_core_dump(const std::string& path);

}  // namespace warptrace
