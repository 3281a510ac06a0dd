#pragma once

#include "nvidia/nvtx_abi.h"

namespace warptrace {

// Points one copy of NVTX at the collector. Each library that uses NVTX has its own.
//
// We take NVTX ourselves instead of through CUPTI, because its first call often comes before there
// is any way to choose a CUPTI, and because --range has to act at once.
bool attach_to_nvtx(nvtx::GetExportTable get_table);

// The same for an extension of NVTX, which each copy attaches at its first use.
void attach_to_nvtx_extension(const nvtx::Extension& extension);

}  // namespace warptrace
