// CUPTI's numbers and names, which the files of most tools pass on unchanged.
#pragma once

#include <cstdint>
#include <string_view>

#include "trace/records.h"

namespace warptrace::cupti_values {

CopyDirection copy_direction(std::int64_t copy_kind);
MemoryKind memory_kind(std::int64_t kind);
StreamKind stream_kind(std::int64_t flag);
WaitKind wait_kind(std::int64_t type);

// From a title such as "Lazy Function Loading".
OverheadKind overhead_kind(std::string_view title);

}  // namespace warptrace::cupti_values
