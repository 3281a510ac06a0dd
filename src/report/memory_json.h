#pragma once

#include "analysis/memory/memory_summary.h"
#include "analysis/memory/shortage.h"
#include "base/json_writer.h"

namespace warptrace {

// Each writes the members of an object.
void write_memory(JsonWriter& json, const MemorySummary& memory);  // it must have a GPU
void write_shortage_members(JsonWriter& json, const MemoryShortage& shortage);

}  // namespace warptrace
