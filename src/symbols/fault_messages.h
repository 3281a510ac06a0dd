// Reads where a kernel faulted from what a run printed. Both give the first fault, or nothing.
#pragma once

#include <optional>
#include <string_view>

#include "symbols/fault_site.h"

namespace warptrace {

// The driver's own line for a failed assert, which needs no -lineinfo.
std::optional<FaultSite> read_failed_assert(std::string_view printed);

std::optional<FaultSite> read_sanitizer_log(std::string_view log);

}  // namespace warptrace
