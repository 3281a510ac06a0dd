#include "analysis/report.h"

#include "analysis/memory_peaks.h"
#include "base/parallel.h"
#include "trace/properties.h"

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

void describe_run(const Trace& trace, Report& report) {
  report.complete = is_complete(trace);
  report.warnings = find_warnings(trace);
  report.origin = trace.origin;
  for (const Process& process : trace.processes) {
    if (process.identity.role != Role::kRecorder) {
      report.processes.push_back(summarize(trace, process));
    } else if (!report.run) {
      report.run = summarize(trace, process);
    }
  }
}

// Analyses one trace, with the parts that do not need each other side by side.
class Analysis {
 public:
  Analysis(const Trace& trace, const HostScope& scope, Report& report)
      : trace_(trace), scope_(scope), report_(report) {}

  // The causes are found if there is a place to keep the timeline.
  void run(std::optional<RangeAttribution>& attribution, std::optional<Timeline>* timeline,
           const std::function<void()>& also) {
    const bool finds_causes = timeline != nullptr && !trace_.operations.empty();
    run_in_parallel({
        [&] {
          if (finds_causes) follow(timeline->emplace(trace_));
        },
        [&] { report_.devices = summarize_devices(trace_); },
        [&] { report_.kernels = total_kernels(trace_); },
        [&] {
          if (!attribution) attribution.emplace(trace_);
          report_.ranges = total_ranges(trace_, scope_, *attribution);
          attribution.reset();
        },
        also,
        [&] { report_.calls = total_calls(trace_, scope_); },
        [&] { report_.copies = total_copies(trace_); },
    });
    const auto peaks = peak_memory(trace_, scope_.window());
    for (DeviceSummary& device : report_.devices) device.peak_memory = peaks[device.device];
    std::vector<Index> working;
    for (DeviceSummary& device : report_.devices)
      working.push_back(device.sampled_device = sampled_device_of(trace_, device.device));
    if (std::ranges::count(working, kNone) > 0) working.clear();  // better all samples than none
    report_.telemetry = summarize_telemetry(trace_, scope_.window(), working);
    if (timeline == nullptr) return;
    if (const std::optional<Timeline>& built = *timeline) add_causes(*built);
    if (auto finding = throttled(trace_, scope_.window(), report_.devices))
      report_.findings.push_back(*std::move(finding));
    add_straggler(report_.devices, trace_.origin, report_.findings);
  }

 private:
  void follow(const Timeline& timeline) {
    idle_ = timeline.idle.explain_all();
    if (!trace_.calls.empty())
      report_.critical_path = find_critical_path(trace_, timeline.dependencies, timeline.blockers);
  }

  void add_causes(const Timeline& timeline) {
    report_.has_causes = true;
    for (DeviceSummary& device : report_.devices) device.idle = idle_[device.device];
    if (report_.critical_path) {
      for (KernelTotal& kernel : report_.kernels)
        kernel.critical = report_.critical_path->by_name[kernel.shape.name];
    }
    report_.findings = find_causes(trace_, timeline, report_.devices);
  }

  const Trace& trace_;
  const HostScope& scope_;
  Report& report_;
  std::vector<IdleTimes> idle_;
};

}  // namespace

bool is_about_samples(const Report& report) {
  return report.devices.empty() && !report.telemetry.empty() &&
         (!report.run || report.run->property(property::kCalls).empty());
}

Report report_on_whole(const Trace& trace, std::optional<Timeline>* timeline) {
  Report report;
  std::optional<RangeAttribution> attribution;
  const HostScope scope(trace, {});
  Analysis(trace, scope, report).run(attribution, timeline, [&] { describe_run(trace, report); });
  return report;
}

Report make_report(Trace& trace, const Selection& selection, Depth depth) {
  std::optional<Timeline> timeline;
  std::optional<Timeline>* wanted = depth == Depth::kCauses ? &timeline : nullptr;
  if (selection.is_everything()) return report_on_whole(trace, wanted);

  Report report;
  report.selection = selection;
  describe_run(trace, report);  // before anything is removed
  const HostScope scope(trace, selection);
  std::optional<RangeAttribution> attribution(trace);
  const bool is_unbroken = restrict_operations(trace, scope, *attribution);
  Analysis(trace, scope, report).run(attribution, is_unbroken ? wanted : nullptr, [] {});
  return report;
}

}  // namespace warptrace
