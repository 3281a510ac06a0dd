#pragma once

#include "analysis/trace_view.h"
#include "export/output_file.h"
#include "formats/input.h"

namespace warptrace {

// A group of tracks for each GPU and each process, with an arrow from each launch to its work.
void export_perfetto(const TraceView& view, OutputFile& out, const Progress& progress);

}  // namespace warptrace
