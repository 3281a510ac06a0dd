#pragma once

#include <cstdint>

#include "target/snapshots/exchange.h"

namespace warptrace {

// This user's running recording to which the process belongs, as its recorder or anything under
// that. With 0, this user's only one, or under a launcher that of the same rank. Throws Error,
// which lists them if there are several.
JobCard find_job(std::uint32_t pid);

}  // namespace warptrace
