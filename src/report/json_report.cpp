#include "report/json_report.h"

#include "analysis/ranks.h"
#include "base/text.h"
#include "columns/report_tables.h"
#include "columns/words.h"
#include "report/memory_json.h"
#include "report/snapshot_json.h"
#include "trace/properties.h"

namespace warptrace {
namespace {

void write_run(JsonWriter& json, const ProcessSummary& run) {
  json.field("command", known(run.command));
  json.field("host", known(run.host));
  json.field("started_unix_ns", known(run.wall_origin));
  json.field("exit_status", parse_number<int>(run.property(property::kExitStatus)));
  for (const std::string_view key :
       {property::kExitSignal, property::kOs, property::kDriver, property::kVersion,
        property::kCalls, property::kGraphs, property::kWindow, property::kStacks}) {
    json.field(key, known(run.property(key)));
  }
}

void write_process(JsonWriter& json, const ProcessSummary& process) {
  json.field("pid", known(process.pid));
  json.field("rank", process.rank);
  json.field("host", known(process.host));
  json.field("command", known(process.command));
  json.field("complete", process.ended);
  for (const std::string_view key : {property::kCuptiVersion, property::kCuptiPath,
                                     property::kDriverCuda, property::kImportedFrom}) {
    json.field(key, known(process.property(key)));
  }
}

void write_counters(JsonWriter& json, const CounterMeans& means) {
  json.key("counters");
  if (means.samples() == 0) return json.value(std::nullopt);
  json.object([&] {
    for (const Counter& counter : kCounters) json.field(counter.key, means.of(counter.member));
  });
}

void write_device(JsonWriter& json, const DeviceSummary& device, Time origin) {
  const DeviceProperties& properties = device.properties;
  json.field("id", known(properties.ordinal, kUnknown));
  json.field("name", known(device.name));
  json.field("host", known(device.host));
  json.field("uuid", known(device.uuid));
  json.field("rank", device.rank);
  json.field("file", known(device.file));
  json.field("kernels", device.kernels);
  json.field("copies", device.copies);
  json.field("memsets", device.memsets);
  json.field("whole_graphs", device.whole_graphs);
  json.field("streams", device.stream_count);
  json.field("start_ns", device.span.start - origin);
  json.field("span_ns", duration(device.span));
  json.field("busy_ns", device.busy);
  json.field("kernel_ns", device.kernel_time);
  json.field("kernel_sum_ns", device.kernel_sum);
  json.field("concurrent_kernel_ns", device.concurrent_kernel_time());
  json.field("max_concurrent_kernels", device.time_at_concurrency.size());
  json.key("concurrency_ns").array([&] {
    for (const Time time : device.time_at_concurrency) json.value(time);
  });
  json.field("copy_ns", device.copy_time);
  json.field("copy_kernel_overlap_ns", device.copy_kernel_overlap);
  json.field("communication_ns", device.communication);
  json.field("communication_hidden_ns", device.hidden_communication);
  json.key("idle").object([&] {
    for (std::size_t cause = 0; cause < kIdleCauseNames.size(); ++cause) {
      json.field(kIdleCauseNames[cause], device.idle[cause]);
    }
  });
  json.field("peak_memory_bytes", device.peak_memory);
  json.field("memory_bytes", known(properties.memory_bytes));
  json.field("multiprocessors", known(properties.multiprocessors));
  json.field("compute_capability",
             known(properties.compute_major == 0
                       ? ""
                       : concat(properties.compute_major, ".", properties.compute_minor)));
  json.key("by_stream").objects(device.streams, [&](const StreamSummary& stream) {
    json.field("id",
               stream.kind == StreamKind::kMigration ? std::nullopt : std::optional(stream.id));
    json.field("pid", known(stream.pid));
    json.field("kind", known(word_for(stream.kind)));
    json.field("operations", stream.operations);
    json.field("busy_ns", stream.busy);
  });
  write_counters(json, device.counters);
  json.field("unrecorded_ns", device.unrecorded);
}

void write_slowest_rank(JsonWriter& json, const Report& report) {
  const std::optional<SlowestRank>& slowest = report.slowest_rank;
  json.key("slowest_rank");
  if (!slowest) return json.value(std::nullopt);
  json.object([&] {
    json.field("rank", slowest->rank);
    json.field("own_ns", slowest->own_time);
    json.field("median_own_ns", slowest->median_own_time);
  });
}

void write_critical_path(JsonWriter& json, const std::optional<CriticalPath>& path) {
  json.key("critical_path");
  if (!path) return json.value(std::nullopt);
  json.object([&] {
    json.field("length_ns", path->length);
    json.key("parts").object([&] {
      for (std::size_t part = 0; part < kPathPartNames.size(); ++part)
        json.field(kPathPartNames[part], path->parts[part]);
    });
  });
}

void write_telemetry(JsonWriter& json, const Telemetry& gpu) {
  json.field("gpu", gpu.gpu);
  json.field("name", known(gpu.name));
  json.field("uuid", known(gpu.uuid));
  json.field("host", known(gpu.host));
  json.field("file", known(gpu.file));
  json.field("samples", gpu.samples);
  json.field("lost_samples", gpu.lost_samples);
  json.field("duration_ns", gpu.covered);
  json.field("period_ns", gpu.period);
  for (const Metric& metric : kMetrics) {
    json.key(metric.key);
    const std::optional<Figures>& figures = gpu.of(metric.member);
    if (!figures) {
      json.value(std::nullopt);
      continue;
    }
    json.object([&, own = *figures] {
      json.field("mean", own.mean);
      json.field("min", own.least);
      json.field("max", own.peak);
    });
  }
  json.field("idle_share", gpu.idle_share);
  json.field("energy_j", gpu.joules);
  json.field("throttled_share", gpu.throttled_share);
  json.key("throttled_share_by_reason").object([&] {
    for (std::size_t reason = 0; reason < kThrottleReasons.size(); ++reason) {
      if (gpu.share_by_reason[reason] > 0)
        json.field(kThrottleReasons[reason].key, gpu.share_by_reason[reason]);
    }
  });
  json.key("processes").objects(gpu.processes, [&](const ProcessTelemetry& process) {
    json.field("pid", process.pid);
    json.field("name", known(process.name));
    json.field("max_mem_used_mib", process.peak_memory);
    json.field("mean_util_pct", process.mean_utilization);
  });
}

void write_where(JsonWriter& json, std::span<const LineShare> places) {
  constexpr std::size_t kMaxPlaces = 20;
  json.key("where").objects(
      places.first(std::min(places.size(), kMaxPlaces)), [&](const LineShare& place) {
        write_source_line(json, place);
        json.field("ns", place.counts_bytes ? 0 : place.time);
        json.field("source", known(place.source));
        json.field("operator", known(place.operator_name));
        json.field("backward_ns", place.counts_bytes ? 0 : place.in_backward_pass);
        json.field("is_after", place.is_after);
        json.field("bytes", known(place.bytes()));
      });
}

void write_finding(JsonWriter& json, const Finding& finding) {
  const auto write = [&](const Columns<Finding>& columns) {
    const DataTable table = columns.table("", {&finding, 1});
    table.for_each_row([&](std::span<const Cell> cells) { write_members(json, table, cells); });
  };
  Columns<Finding> evidence;
  add_evidence(evidence);
  write(finding_columns());
  json.key("evidence").object([&] { write(evidence); });
  json.field("step_saving_ns", finding.step_saving);
  write_where(json, finding.where);
  json.field("saving_is_lower_bound", finding.is_lower_bound);
  json.field("leaked_bytes_per_step", known(finding.leaked_per_step));
  json.field("full_at_step", finding.full_at_step);
}

void write_totals(JsonWriter& json, const WorkSummary& totals,
                  std::span<const ReportTable> tables) {
  for (const ReportTable& table : tables) {
    std::size_t row = 0;
    json.key(table.name).array([&] {
      table.for_each_row([&](std::span<const Cell> cells) {
        json.object([&] {
          write_members(json, table, cells);
          if (table.name != "ranges") return;
          json.key("slowest").objects(totals.ranges[row++].slowest, [&](Interval instance) {
            json.field("start_ns", instance.start);
            json.field("end_ns", instance.end);
          });
        });
      });
    });
  }
}

template <class Value>
void write_if_any(JsonWriter& json, const std::optional<Value>& value,
                  void (*write)(JsonWriter&, const Value&)) {
  value ? json.object([&] { write(json, *value); }) : json.value(std::nullopt);
}

void write_hung_collective(JsonWriter& json, const HungCollective& hung) {
  json.field("name", hung.name);
  json.field("bytes", known(hung.bytes));
  // As text, since most readers of JSON would round it.
  json.field("communicator", known(hung.communicator == 0 ? "" : concat(hung.communicator)));
  json.field("sequence", known(hung.sequence));
  json.key("waiting_ranks").array([&] {
    for (const std::int32_t rank : hung.waiting_ranks) json.value(rank);
  });
  write_where(json, hung.where);
  json.key("absent").objects(hung.absent, [&](const AbsentRank& absent) {
    json.field("rank", absent.rank);
    json.field("reason", absent.reason);
    write_where(json, absent.where);
  });
}

void write_rank(JsonWriter& json, const RankSummary& rank) {
  json.field("rank", rank.rank);
  json.field("host", known(rank.host));
  json.field("gpu", known(rank.gpu, kUnknown));
  json.field("collectives", rank.matched);
  json.field("came_last", rank.came_last);
  json.field("waiting_ns", rank.waiting);
  json.field("waited_for_ns", rank.caused);
  json.field("clock_correction_ns", rank.clock_correction);
}

void write_failure_members(JsonWriter& json, const RunFailure& failure) {
  json.field("id", failure.id);
  json.field("message", failure.message);
  json.field("fix", failure.fix);
  json.field("rank", failure.rank);
  write_where(json, failure.where);
  write_if_any(json.key("memory"), failure.memory, write_shortage_members);
  write_if_any(json.key("collective"), failure.collective, write_hung_collective);
  json.field("start_ns", failure.span ? std::optional(failure.span->start) : std::nullopt);
  json.field("end_ns", failure.span ? std::optional(failure.span->end) : std::nullopt);
}

void write_steps(JsonWriter& json, const LoopSummary& loop,
                 const std::optional<WorkInSteps>& work) {
  const StepSummary& steps = loop.steps;
  json.field("count", steps.count);
  json.field("start_ns", steps.span.start);
  json.field("end_ns", steps.span.end);
  json.field("mean_ns", steps.mean());
  json.field("median_ns", steps.median);
  json.field("p99_ns", steps.p99);
  json.field("busy_ns", steps.per_step(steps.busy));
  json.field("found_by", steps.found_by);
  json.field("name", known(steps.name));
  if (!work) return;
  json.key("by_class_ns").object([&] {
    for (const ClassTotal& row : work->classes) json.field(row.name, work->per_step(row.total));
  });
  json.key("devices").objects(work->devices, [&](const DeviceSummary& device) {
    json.field("id", known(device.properties.ordinal, kUnknown));
    json.field("uuid", known(device.uuid));
    write_counters(json, device.counters);
  });
}

// The figures that the terminal shows of a run with steps.
void write_work_in_steps(JsonWriter& json, const Report& report) {
  if (!report.in_steps) return json.value(std::nullopt);
  const WorkSummary& work = *report.in_steps;
  json.object([&] {
    json.key("devices").objects(work.devices, [&](const DeviceSummary& device) {
      write_device(json, device, report.origin);
    });
    write_totals(json, work, report_tables(work));
  });
}

void write_start_up(JsonWriter& json, const LoopSummary& loop) {
  const StartUp& start_up = loop.start_up;
  json.field("ns", start_up.length);
  json.key("parts").object([&] {
    for (std::size_t part = 0; part < kStartUpPartNames.size(); ++part)
      json.field(kStartUpPartNames[part], start_up.parts[part]);
  });
  json.key("findings").objects(start_up.findings, [&](const Finding& finding) {
    write_finding(json, finding);
  });
}

void write_verdict(JsonWriter& json, const Verdict& verdict) {
  json.field("id", verdict.id);
  json.field("message", verdict.message);
  json.field("model_error", verdict.model_error);
  json.field("next_step", known(verdict.next_step));
  json.field("caveat", known(verdict.caveat));
}

}  // namespace

void write_cell(JsonWriter& json, const Cell& cell) {
  std::visit(
      [&]<class Value>(const Value& value) {
        if constexpr (std::is_same_v<Value, std::monostate>) {
          json.value(std::nullopt);
        } else if constexpr (std::is_same_v<Value, Extent>) {
          json.array([&] {
            for (const std::uint32_t size : value) json.value(size);
          });
        } else {
          json.value(value);
        }
      },
      cell);
}

void write_members(JsonWriter& json, const DataTable& table, std::span<const Cell> cells) {
  for (std::size_t at = 0; at < cells.size(); ++at) {
    if (!table.columns[at].key.empty()) write_cell(json.key(table.columns[at].key), cells[at]);
  }
}

void write_source_line(JsonWriter& json, const SourceLine& line) {
  json.field("file", line.file);
  json.field("line", known(line.line));
  json.field("function", line.function);
}

void write_warnings(JsonWriter& json, std::span<const Warning> warnings) {
  const std::size_t limit = json.limit_rows(kAllRows);
  json.key("warnings").objects(warnings, [&](const Warning& warning) {
    json.field("id", warning.id);
    json.field("message", warning.message);
  });
  json.limit_rows(limit);
}

void write_omitted(JsonWriter& json) {
  json.key("omitted").object([&] {
    for (const auto& [list, count] : json.omitted_rows()) json.field(list, count);
  });
}

void write_report(JsonWriter& json, const Report& report, std::size_t top) {
  constexpr std::size_t kTablesBeforeFindings = 4;  // new keys go at the end
  const std::vector<ReportTable> tables = report_tables(report);
  json.limit_rows(top);
  json.object([&] {
    json.field("schema", 1);
    json.field("complete", report.complete);
    write_warnings(json, report.warnings);
    write_if_any(json.key("run"), report.run, write_run);
    json.key("processes").objects(report.processes, [&](const ProcessSummary& process) {
      write_process(json, process);
    });
    json.key("devices").objects(report.devices, [&](const DeviceSummary& device) {
      write_device(json, device, report.origin);
    });
    write_slowest_rank(json, report);
    write_critical_path(json, report.critical_path);
    write_totals(json, report, std::span(tables).first(kTablesBeforeFindings));
    json.key("findings").objects(report.findings, [&](const Finding& finding) {
      write_finding(json, finding);
    });
    json.key("telemetry").objects(report.telemetry, [&](const Telemetry& gpu) {
      write_telemetry(json, gpu);
    });
    json.key("verdict").object([&] { write_verdict(json, report.verdict); });
    write_if_any(json.key("failure"), report.failure, write_failure_members);
    json.key("steps");
    report.loop ? json.object([&] { write_steps(json, *report.loop, report.in_steps); })
                : json.value(std::nullopt);
    write_if_any(json.key("start_up"), report.loop, write_start_up);
    write_totals(json, report, std::span(tables).subspan(kTablesBeforeFindings));
    json.key("memory");
    report.memory.gpus.empty() ? json.value(std::nullopt)
                               : json.object([&] { write_memory(json, report.memory); });
    write_if_any(json.key("snapshot"), report.snapshot, write_snapshot_members);
    json.field("pieces", report.pieces);
    json.key("ranks").objects(report.ranks,
                              [&](const RankSummary& rank) { write_rank(json, rank); });
    write_work_in_steps(json.key("in_steps"), report);
    write_omitted(json);
  });
}

std::string json_report(const Report& report) {
  JsonWriter json;
  write_report(json, report);
  return json.text();
}

}  // namespace warptrace
