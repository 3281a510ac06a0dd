#pragma once

#include <optional>

#include "formats/chrome/events.h"
#include "trace/records.h"

namespace warptrace {

// What PyTorch, from 2.2 on, writes beside a kernel of NCCL's. The thread is left to the caller.
std::optional<CollectiveCall> collective_beside(const ChromeEvent& kernel);

}  // namespace warptrace
