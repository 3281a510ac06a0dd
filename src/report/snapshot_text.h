#pragma once

#include <cstddef>
#include <string>

#include "analysis/report.h"
#include "report/page.h"

namespace warptrace {

// "a snapshot of 2.00 s to 62.0 s".
std::string describe_snapshot(const SnapshotSummary& snapshot);

// What a late start could not know, and what the threads and the GPU were in if the job was silent.
void write_snapshot(Page& page, const SnapshotSummary& snapshot, std::size_t most_threads);

}  // namespace warptrace
