#include "analysis/report.h"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/findings/job_rules.h"
#include "analysis/job_judgement.h"
#include "base/parallel.h"
#include "base/text.h"
#include "trace/clock_alignment.h"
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
  summary.ended = process.ended || process.runs_on;
  return summary;
}

void describe_run(const TraceView& view, Report& report) {
  const Trace& trace = view.trace();
  report.complete = is_complete(trace);
  report.warnings = view.warnings();
  report.selection = view.selection();
  report.origin = trace.origin;
  report.wall_start = wall_start(trace);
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
  const auto add_to = [&](std::vector<DeviceSummary>& devices) {
    std::vector<Interval> spans(view.trace().devices.size());
    for (const DeviceSummary& device : devices) spans[device.device] = device.span;
    const std::vector<CounterMeans> counters = mean_counters(view.trace(), spans);
    for (DeviceSummary& device : devices) {
      if (const GpuMemory* memory = report.memory.find(device.device))
        device.peak_memory = memory->most_allocated;
      device.sampled_device = sampled_device_of(view.trace(), device.device);
      device.counters = counters[device.device];
    }
  };
  add_to(report.devices);
  if (report.in_steps) add_to(report.in_steps->devices);
}

void add_causes(const TraceView& view, Interval own, Report& report) {
  const IdleCauses& idle = view.idle_causes();
  const std::vector<IdleTimes> of_part =
      own.end == kForever ? std::vector<IdleTimes>() : idle.totals_in({-kForever, own.end});
  for (DeviceSummary& device : report.devices) {
    if (idle.covers(device.device))
      device.idle = of_part.empty() ? idle.total(device.device) : of_part[device.device];
  }
  if (!report.critical_path) return;
  for (KernelTotal& kernel : report.kernels)
    kernel.critical = report.critical_path->by_name[kernel.shape.name];
}

using Tasks = std::vector<std::function<void()>>;

// They do nothing unless the view turns out to have steps.
void add_tasks_for_steps(const TraceView& view, WorkInSteps& work, Tasks& tasks) {
  tasks.emplace_back([&] {
    if (view.steps().count() > 0) work.devices = view.devices_during(view.steps().time());
    work.device_steps = work.devices.size() * view.steps().count();
  });
  for_each_total(
      [&]<class Row>(std::vector<Row>& rows) {
        tasks.emplace_back([&] {
          if (view.steps().count() > 0) rows = Row::of(*view.during_steps());
        });
      },
      work);
}

std::optional<CriticalPath> critical_path_of(const TraceView& view, Interval own) {
  if (view.trace().calls.empty() || view.omits_work()) return std::nullopt;
  return find_critical_path(view.trace(), view.dependencies(), view.blockers(),
                            view.steps().count() > 0 ? view.steps().time() : Interval(), own);
}

// Once memory has run out there is nothing to foresee, and the failure knows the cause better: the
// tensors that a fragmented cache lies between need not be wrong to have been kept.
std::optional<Finding> find_leak_beside_failure(const TraceView& view, const Report& report) {
  std::optional<Finding> leak = memory_leak(view, report.memory);
  if (!leak || !report.failure || !report.failure->memory) return leak;
  const MemoryShortage& shortage = *report.failure->memory;
  if (shortage.cause == kFragmentation) return std::nullopt;
  leak->has_ended_the_run = shortage.is_about_a_leak() && shortage.gpu == leak->evidence.gpu;
  if (leak->has_ended_the_run) leak->full_at_step.reset();
  return leak;
}

// As with the files of two runs. A rank's number then does not tell which one is meant.
bool has_rank_in_several_files(const std::vector<DeviceSummary>& rank_devices) {
  std::map<std::optional<std::int32_t>, std::string_view> file_by_rank;
  return std::ranges::any_of(rank_devices, [&](const DeviceSummary& device) {
    return file_by_rank.try_emplace(device.rank, device.file).first->second != device.file;
  });
}

void name_subjects(Report& report) {
  std::set<std::int32_t> ranks;
  for (const ProcessSummary& process : report.processes) {
    if (process.rank) ranks.insert(*process.rank);
  }
  const bool needs_file = has_rank_in_several_files(report.rank_devices);
  for (Finding& finding : report.findings) {
    const Evidence& evidence = finding.evidence;
    if (finding.id == kStraggler ||
        (finding.id == kExposedCommunication && !report.ranks.empty())) {
      finding.subject = needs_file ? evidence.file : "";  // they are about a whole job
    } else if (ranks.size() < 2 || !evidence.rank) {
      finding.subject = evidence.file;
    } else {
      finding.subject = concat(needs_file ? evidence.file + ", rank " : "Rank ", *evidence.rank);
    }
  }
}

}  // namespace

bool is_about_samples(const Report& report) {
  return report.devices.empty() && !report.telemetry.empty() &&
         (!report.run || report.run->property(property::kCalls).empty());
}

std::vector<Index> sampled_devices_at_work(const Report& report) {
  std::vector<Index> working;
  for (const DeviceSummary& device : report.devices) working.push_back(device.sampled_device);
  if (std::ranges::count(working, kNone) > 0) working.clear();  // better all samples than none
  return working;
}

Report make_report(const TraceView& view, Depth depth) {
  return conclude(draft_report(view, depth));
}

ReportDraft draft_report(const TraceView& view, Depth depth) {
  ReportDraft draft = draft_report_on_part(view, depth, kAllTime);
  TelemetrySums samples;
  samples.add(view.trace(), view.scope().window());
  draft.report.telemetry = samples.result(sampled_devices_at_work(draft.report));
  return draft;
}

ReportDraft draft_report_on_part(const TraceView& view, Depth depth, Interval own) {
  const Trace& trace = view.trace();
  const std::unique_ptr<const TraceView> part = own == kAllTime ? nullptr : view.part_from(own);
  const TraceView& counted = part ? *part : view;
  Report report;
  report.omits_work = view.omits_work();
  report.has_causes = depth == Depth::kCauses && can_show_causes(trace);

  // Those that wait for the steps come last.
  Tasks tasks;
  if (report.has_causes) tasks.emplace_back([&] { view.steps(); });
  tasks.emplace_back([&] { report.devices = summarize_part_of_devices(trace, own); });
  for_each_total(
      [&]<class Row>(std::vector<Row>& rows) {
        tasks.emplace_back([&] { rows = Row::of(counted); });
      },
      report);
  tasks.emplace_back([&] { describe_run(view, report); });
  WorkInSteps in_steps;
  if (report.has_causes) {
    tasks.emplace_back([&] { view.idle_causes(); });
    tasks.emplace_back([&] { report.critical_path = critical_path_of(view, own); });
    add_tasks_for_steps(view, in_steps, tasks);
  }
  tasks.emplace_back([&] {
    view.memory_blocks();  // while the steps are being found
    report.memory = summarize_memory(view, report.has_causes && view.steps().count() > 0);
  });
  run_in_parallel(tasks);

  const Steps* steps = in_steps.device_steps > 0 ? &view.steps() : nullptr;
  if (steps != nullptr) report.in_steps = std::move(in_steps);
  report.failure = find_failure(view, steps);
  add_readings(view, report);
  if (report.has_causes) add_causes(view, own, report);
  const bool is_judged = report.has_causes || (depth == Depth::kCauses && !report.omits_work);
  Findings findings;
  if (is_judged) {
    findings =
        find_findings(view, own, report.devices,
                      report.in_steps ? report.in_steps->devices : std::vector<DeviceSummary>());
    if (std::optional<Finding> leak = find_leak_beside_failure(view, report))
      findings.list.push_back(*std::move(leak));
  }
  report.snapshot = summarize_snapshot(view);
  return {std::move(report), std::move(findings),
          own.end == kForever ? find_rank_standings(view, steps) : std::vector<RankStanding>()};
}

Report conclude(ReportDraft draft) {
  Report& report = draft.report;
  Findings& findings = draft.findings;
  if (!draft.has_steps()) report.in_steps.reset();
  report.findings = std::move(findings.list);
  report.rank_devices = std::move(findings.rank_devices);
  report.loop = std::move(findings.loop);
  report.rest = std::move(findings.rest);
  judge_job(std::move(findings.outlines.list()), std::move(draft.standings), report);
  name_subjects(report);
  sort_by_saving(report.findings);
  report.verdict = judge_report(report, findings.model_error);
  return std::move(report);
}

}  // namespace warptrace
