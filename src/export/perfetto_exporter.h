#pragma once

#include <memory>
#include <vector>

#include "analysis/trace_view.h"
#include "export/output_file.h"
#include "formats/input.h"

namespace warptrace {

// A group of tracks for each GPU and each process, with an arrow from each launch to its work.
class PerfettoExporter {
 public:
  explicit PerfettoExporter(OutputFile& out);
  PerfettoExporter(const PerfettoExporter&) = delete;
  PerfettoExporter& operator=(const PerfettoExporter&) = delete;
  ~PerfettoExporter();

  // A whole trace, or a recording's pieces in order. No arrow leads from one piece into the next.
  void add(const TraceView& view, const Progress& progress);
  void finish(const std::vector<Warning>& warnings);

  struct Tracks;

 private:
  std::unique_ptr<Tracks> tracks_;
};

}  // namespace warptrace
