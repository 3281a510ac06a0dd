#pragma once

#include "nvidia/nvtx_abi.h"

namespace warptrace {

// Points one copy of NVTX at the collector. Each library that uses NVTX has its own.
//
// We take NVTX ourselves instead of through CUPTI, because its first call often comes before there
// is any way to choose a CUPTI, and because --range has to act at once.
bool attach_to_nvtx(nvtx::GetExportTable get_table);

}  // namespace warptrace
