// The words that tables use for the model's enums; "" where the value is unknown.
#pragma once

#include <string_view>

#include "trace/records.h"

namespace warptrace {

std::string_view word_for(WorkKind kind);
std::string_view word_for(CopyDirection direction);
std::string_view word_for(MemoryKind kind);
std::string_view word_for(RangeKind kind);
std::string_view word_for(WaitKind kind);
std::string_view word_for(StreamKind kind);
std::string_view word_for(OverheadKind kind);
std::string_view word_for(CallFrameKind kind);
std::string_view word_for(ThreadState state);

}  // namespace warptrace
