#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/device_summary.h"
#include "analysis/findings/findings.h"
#include "analysis/selection.h"
#include "analysis/telemetry.h"
#include "analysis/timeline/critical_path.h"
#include "analysis/timeline/timeline.h"
#include "analysis/totals.h"
#include "analysis/warnings.h"

namespace warptrace {

struct ProcessSummary : Described {
  std::uint32_t pid = 0;
  std::optional<std::int32_t> rank;
  std::string host;
  std::string command;
  Time wall_origin = 0;
  bool ended = false;
};

// Everything that is shown about a trace, in any form.
struct Report {
  bool complete = true;
  std::vector<Warning> warnings;
  Selection selection;
  Time origin = 0;
  std::vector<std::string> files;  // if it covers several

  std::optional<ProcessSummary> run;  // the recorder, if warptrace made the trace
  std::vector<ProcessSummary> processes;
  std::vector<DeviceSummary> devices;
  bool has_causes = false;  // otherwise all idle time is unexplained, and there are no findings
  std::optional<CriticalPath> critical_path;
  std::vector<Finding> findings;
  std::vector<KernelTotal> kernels;
  std::vector<CopyTotal> copies;
  std::vector<CallTotal> calls;
  std::vector<RangeTotal> ranges;
  std::vector<Telemetry> telemetry;
};

// Whether it is about a log or a monitor's file. A recording that caught no work has samples too.
bool is_about_samples(const Report& report);

enum class Depth { kFigures, kCauses };

// Restricts the trace's operations to the selection. Throws Error if it names an unknown range.
Report make_report(Trace& trace, const Selection& selection, Depth depth = Depth::kCauses);

// Finds the causes only if it is given a place for the timeline, which it leaves there.
Report report_on_whole(const Trace& trace, std::optional<Timeline>* timeline);

}  // namespace warptrace
