#include "analysis/report.h"

#include <algorithm>
#include <set>
#include "base/parallel.h"
#include "base/text.h"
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

void describe_run(const TraceView& view, Report& report) {
  const Trace& trace = view.trace();
  report.complete = is_complete(trace);
  report.warnings = view.warnings();
  report.selection = view.selection();
  report.origin = trace.origin;
  for (const Process& process : trace.processes) {
    if (process.identity.role != Role::kRecorder) {
      report.processes.push_back(summarize(trace, process));
    } else if (!report.run) {
      report.run = summarize(trace, process);
    }
  }
}

// Whether any of the work has nothing left out around it.
bool can_show_causes(const Trace& trace) {
  return std::ranges::any_of(trace.operations, [&](const Operation& operation) {
    return !trace.processes[trace.process_of(operation)].omits_work;
  });
}

void add_readings(const TraceView& view, Report& report) {
  const Interval window = view.scope().window();
  const auto peaks = view.allocated_bytes().peaks_in(window);
  std::vector<Index> working;
  for (DeviceSummary& device : report.devices) {
    device.peak_memory = peaks[device.device];
    device.sampled_device = sampled_device_of(view.trace(), device.device);
    working.push_back(device.sampled_device);
  }
  if (std::ranges::count(working, kNone) > 0) working.clear();  // better all samples than none
  report.telemetry = summarize_telemetry(view.trace(), window, working);
}

void add_causes(const TraceView& view, Report& report) {
  const IdleCauses& idle = view.idle_causes();
  for (DeviceSummary& device : report.devices) {
    if (idle.covers(device.device)) device.idle = idle.total(device.device);
  }
  if (!report.critical_path) return;
  for (KernelTotal& kernel : report.kernels)
    kernel.critical = report.critical_path->by_name[kernel.shape.name];
}

}  // namespace

bool is_about_samples(const Report& report) {
  return report.devices.empty() && !report.telemetry.empty() &&
         (!report.run || report.run->property(property::kCalls).empty());
}

Report make_report(const TraceView& view, Depth depth) {
  const Trace& trace = view.trace();
  Report report;
  report.omits_work = view.omits_work();
  report.has_causes = depth == Depth::kCauses && can_show_causes(trace);

  std::vector<std::function<void()>> tasks = {[&] {
                                                if (!report.has_causes) return;
                                                view.idle_causes();
                                                if (!trace.calls.empty() && !report.omits_work)
                                                  report.critical_path = find_critical_path(
                                                      trace, view.dependencies(), view.blockers());
                                              },
                                              [&] { report.devices = summarize_devices(trace); }};
  for_each_total(
      [&]<class Row>(std::vector<Row>& rows) { tasks.emplace_back([&] { rows = Row::of(view); }); },
      report);
  tasks.emplace_back([&] { describe_run(view, report); });
  run_in_parallel(tasks);

  add_readings(view, report);
  if (report.has_causes) add_causes(view, report);
  const bool is_judged = report.has_causes || (depth == Depth::kCauses && !report.omits_work);
  conclude(report, is_judged ? find_findings(view, report.devices) : Findings());
  return report;
}

void conclude(Report& report, Findings findings) {
  std::set<std::int32_t> ranks;
  for (const ProcessSummary& process : report.processes) {
    if (process.rank) ranks.insert(*process.rank);
  }
  report.findings = std::move(findings.list);
  for (Finding& finding : report.findings) {
    if (finding.id == kStraggler) continue;  // it is about all of them
    const Evidence& evidence = finding.evidence;
    finding.subject =
        ranks.size() > 1 && evidence.rank ? concat("Rank ", *evidence.rank) : evidence.file;
  }
  std::ranges::stable_sort(report.findings, std::greater{}, &Finding::saving);
  report.verdict = judge_report(report);
  report.verdict.model_error = findings.model_error;
}

}  // namespace warptrace
