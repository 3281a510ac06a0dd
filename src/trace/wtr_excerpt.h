#pragma once

#include "base/file.h"
#include "trace/batch_sink.h"

namespace warptrace {

// Counted from the trace's origin.
struct TimeWindow {
  Time from = -kForever;
  Time to = kForever;

  bool is_everything() const { return from == -kForever && to == kForever; }
};

// Reads only the chunks that figures within `window` depend on: those that reach into it, those
// with the launches and graph captures behind its work, and those that describe the run.
// Returns false, having added nothing, if the file is damaged or little of it can be left out.
bool read_wtr_excerpt(File& file, TimeWindow window, BatchSink& sink);

}  // namespace warptrace
