#pragma once

#include "formats/export_source.h"
#include "formats/output_file.h"

namespace warptrace {

// A group of tracks for each GPU and each process, with an arrow from each launch to its work.
void export_perfetto(const ExportSource& source, OutputFile& out);

}  // namespace warptrace
