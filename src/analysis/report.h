#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/collectives/job_summary.h"
#include "analysis/collectives/rank_standing.h"
#include "analysis/critical_path.h"
#include "analysis/device_summary.h"
#include "analysis/failure.h"
#include "analysis/findings/findings.h"
#include "analysis/ranks.h"
#include "analysis/selection.h"
#include "analysis/snapshot_summary.h"
#include "analysis/telemetry.h"
#include "analysis/totals.h"
#include "analysis/trace_view.h"
#include "analysis/verdict.h"
#include "analysis/warnings.h"

namespace warptrace {

struct ProcessSummary : PropertyMap {
  std::uint32_t pid = 0;
  std::optional<std::int32_t> rank;
  std::string host;
  std::string command;
  Time wall_origin = 0;
  bool ended = false;
};

// What ran in some stretch of time.
struct WorkSummary : TotalTables<Vector> {
  std::vector<DeviceSummary> devices;
};

// The same for the steps alone. Each total divided by `device_steps` is that of one step on one
// GPU.
struct WorkInSteps : WorkSummary {
  std::uint64_t device_steps = 0;

  Time per_step(Time total) const {
    return total / static_cast<Time>(std::max<std::uint64_t>(device_steps, 1));
  }
};

// Everything that is shown about a trace, in any form. The tables cover the whole selection.
struct Report : WorkSummary {
  bool complete = true;
  std::vector<Warning> warnings;
  Selection selection;
  Time origin = 0;
  std::optional<Time> wall_start;  // when that was, since 1970
  std::vector<std::string> files;  // if it covers several

  std::optional<ProcessSummary> run;  // the recorder, if warptrace made the trace
  std::vector<ProcessSummary> processes;
  bool has_causes = false;  // otherwise all idle time is unexplained, and there are no findings
  bool omits_work = false;  // as TraceView::omits_work()
  std::optional<CriticalPath> critical_path;
  std::vector<Finding> findings;            // the largest saving first
  std::vector<DeviceSummary> rank_devices;  // as Findings::rank_devices
  std::vector<RankSummary> ranks;
  std::optional<SlowestRank> slowest_rank;
  std::optional<LoopSummary> loop;
  std::optional<RestSummary> rest;
  std::optional<WorkInSteps> in_steps;  // if each file has steps
  std::optional<RunFailure> failure;
  Verdict verdict;
  std::vector<Telemetry> telemetry;
  MemorySummary memory;
  std::optional<SnapshotSummary> snapshot;
  std::uint64_t pieces =
      1;  // in how many it was read, for lack of memory; of several files, the most

  // What the verdict and the screen are about.
  const WorkSummary& judged_work() const {
    return in_steps ? static_cast<const WorkSummary&>(*in_steps) : *this;
  }
};

// Whether it is about a log or a monitor's file. A recording that caught no work has samples too.
bool is_about_samples(const Report& report);

enum class Depth { kFigures, kCauses };

Report make_report(const TraceView& view, Depth depth = Depth::kCauses);

// A report before its ranks are judged together. Those of pieces and of files can be joined.
struct ReportDraft {
  Report report;  // without findings and verdict
  Findings findings;
  std::vector<RankStanding> standings;

  bool has_steps() const {
    return findings.loop && report.in_steps && !report.in_steps->devices.empty();
  }
};

ReportDraft draft_report(const TraceView& view, Depth depth = Depth::kCauses);

// It has no telemetry, and its totals are of the events that start in `own`.
ReportDraft draft_report_on_part(const TraceView& view, Depth depth, Interval own);

// For TelemetrySums::result().
std::vector<Index> sampled_devices_at_work(const Report& report);

// The last step in making a report: puts the findings into it, and reaches the verdict.
Report conclude(ReportDraft draft);

}  // namespace warptrace
