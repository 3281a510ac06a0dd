// CUPTI's values in the trace's terms.
#pragma once

#include <cstdint>
#include <string>

#include "nvidia/cupti_abi.h"
#include "trace/records.h"

namespace warptrace {

inline std::int32_t ordinal(std::uint32_t device) { return static_cast<std::int32_t>(device); }

MemoryKind memory_kind(cupti::MemoryKind kind);
StreamKind stream_kind(cupti::StreamFlag flag);
OverheadKind overhead_kind(cupti::OverheadKind kind);

Work unnamed_work(const cupti::Memcpy& record);
Work unnamed_work(const cupti::PeerMemcpy& record);
Work unnamed_work(const cupti::Memset& record);
Work unnamed_work(const cupti::GraphTrace& record);
Work unnamed_work(const cupti::Decompression& record);

}  // namespace warptrace
