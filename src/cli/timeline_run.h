#pragma once

#include <memory>

#include "cli/file_arguments.h"

namespace warptrace {

// What a timeline shows. Of a recording that is too large for the memory limit, that is an
// overview.
struct TimelineRun : LoadedRun {
  std::unique_ptr<PieceReader> parts;  // if it is an overview
};

// It moves the bar from 0 to `share`.
TimelineRun load_timeline(const TraceFiles& files, const Selection& selection, Depth depth,
                          ProgressBar& bar, double share);

}  // namespace warptrace
