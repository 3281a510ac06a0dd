#include "analysis/report.h"

#include <future>

#include "analysis/memory_peaks.h"
#include "analysis/timeline/idle_causes.h"

namespace warptrace {
namespace {

ProcessSummary summarize(const Trace& trace, const Process& process) {
  const Identity& identity = process.identity;
  ProcessSummary summary;
  summary.properties = process.properties;
  summary.pid = identity.pid;
  if (identity.rank != kUnknown) summary.rank = identity.rank;
  summary.host = trace.text(identity.host);
  summary.command = trace.text(identity.command);
  summary.wall_origin = identity.wall_origin;
  summary.ended = process.ended;
  return summary;
}

struct Timeline {
  Dependencies dependencies;
  std::vector<IdleTimes> idle;

  explicit Timeline(const Trace& trace)
      : dependencies(trace), idle(explain_idle_time(trace, dependencies)) {}
};

}  // namespace

Report make_report(Trace& trace, const Selection& selection) {
  Report report;
  report.complete = is_complete(trace);
  auto warnings = std::async([&trace] { return find_warnings(trace); });
  report.selection = selection;
  report.origin = trace.origin;
  for (const Process& process : trace.processes) {
    if (process.identity.role != Role::kRecorder) {
      report.processes.push_back(summarize(trace, process));
    } else if (!report.run) {
      report.run = summarize(trace, process);
    }
  }

  const HostScope scope(trace, selection);
  RangeAttribution attribution(trace);
  report.warnings = warnings.get();  // before anything is removed
  const bool is_unbroken =
      selection.is_everything() || restrict_operations(trace, scope, attribution);

  std::future<Timeline> rebuilding;
  if (is_unbroken) rebuilding = std::async([&trace] { return Timeline(trace); });
  report.devices = summarize_devices(trace);
  const auto peaks = peak_memory(trace, scope.window());
  for (DeviceSummary& device : report.devices) device.peak_memory = peaks[device.device];
  report.kernels = total_kernels(trace);
  report.copies = total_copies(trace);
  report.calls = total_calls(trace, scope);
  report.ranges = total_ranges(trace, scope, attribution);
  if (!is_unbroken) return report;

  const Timeline timeline = rebuilding.get();
  for (DeviceSummary& device : report.devices) device.idle = timeline.idle[device.device];
  report.findings = find_causes(trace, timeline.dependencies, report.devices, attribution);
  add_straggler(report.devices, trace.origin, report.findings);
  return report;
}

}  // namespace warptrace
