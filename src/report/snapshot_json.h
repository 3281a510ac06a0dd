#pragma once

#include "analysis/snapshot_summary.h"
#include "base/json_writer.h"

namespace warptrace {

void write_snapshot_members(JsonWriter& json, const SnapshotSummary& snapshot);

}  // namespace warptrace
