#include "report/json_report.h"

#include "analysis/ranks.h"
#include "base/text.h"
#include "trace/properties.h"

namespace warptrace {
namespace {

// The model's "unknown" is empty or 0; JSON's is null.
std::optional<std::string_view> known(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

template <std::integral Number>
std::optional<Number> known(Number number) {
  return number == 0 ? std::nullopt : std::optional(number);
}

std::string_view name_of(StreamKind kind) {
  switch (kind) {
    case StreamKind::kBlocking:
      return "blocking";
    case StreamKind::kNonBlocking:
      return "non-blocking";
    case StreamKind::kLegacyDefault:
      return "default";
    case StreamKind::kMigration:
      return "migration";
    default:
      return {};
  }
}

void write_run(JsonWriter& json, const ProcessSummary& run) {
  json.field("command", known(run.command));
  json.field("host", known(run.host));
  json.field("started_unix_ns", known(run.wall_origin));
  json.field("exit_status", parse_number<int>(run.property(property::kExitStatus)));
  for (const std::string_view key :
       {property::kExitSignal, property::kOs, property::kDriver, property::kVersion,
        property::kCalls, property::kGraphs, property::kWindow}) {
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

void write_device(JsonWriter& json, const DeviceSummary& device, Time origin) {
  const DeviceProperties& properties = device.properties;
  json.field("id",
             properties.ordinal == kUnknown ? std::nullopt : std::optional(properties.ordinal));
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
    json.field("kind", known(name_of(stream.kind)));
    json.field("operations", stream.operations);
    json.field("busy_ns", stream.busy);
  });
}

void write_slowest_rank(JsonWriter& json, const Report& report) {
  const std::optional<SlowestRank> slowest = find_slowest_rank(report.devices);
  json.key("slowest_rank");
  if (!slowest) return json.value(std::nullopt);
  json.object([&] {
    json.field("rank", report.devices[slowest->device].rank);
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

void write_shape(JsonWriter& json, const Work& shape) {
  const auto write_size = [&](std::string_view key, std::initializer_list<std::uint32_t> size) {
    json.key(key);
    if (*size.begin() == 0) {
      json.value(std::nullopt);
      return;
    }
    json.array([&] {
      for (const std::uint32_t extent : size) json.value(extent);
    });
  };
  write_size("grid", {shape.grid_x, shape.grid_y, shape.grid_z});
  write_size("block", {shape.block_x, shape.block_y, shape.block_z});
  json.field("registers", known(shape.registers));
  const std::uint64_t shared =
      std::uint64_t{shape.static_shared_bytes} + shape.dynamic_shared_bytes;
  json.field("shared_memory_bytes", shape.block_x == 0 ? std::nullopt : std::optional(shared));
}

void write_totals(JsonWriter& json, const Report& report) {
  json.key("kernels").objects(report.kernels, [&](const KernelTotal& kernel) {
    json.field("name", kernel.name);
    json.field("full_name", kernel.full_name);
    json.field("symbol", kernel.symbol);
    json.field("count", kernel.count);
    json.field("total_ns", kernel.total);
    json.field("min_ns", kernel.shortest);
    json.field("median_ns", kernel.has_percentiles ? std::optional(kernel.median) : std::nullopt);
    json.field("p99_ns", kernel.has_percentiles ? std::optional(kernel.p99) : std::nullopt);
    json.field("max_ns", kernel.longest);
    json.field("critical_ns", kernel.critical);
    write_shape(json, kernel.shape);
  });
  json.key("copies").objects(report.copies, [&](const CopyTotal& copies) {
    json.field("direction", copies.direction);
    json.field("host_memory", known(copies.host_memory));
    json.field("count", copies.count);
    json.field("bytes", known(copies.bytes));
    json.field("total_ns", copies.total);
    json.field("bytes_per_second", copies.bytes_per_second());
  });
  json.key("calls").objects(report.calls, [&](const CallTotal& calls) {
    json.field("name", calls.name);
    json.field("count", calls.count);
    json.field("failed", calls.failed);
    json.field("total_ns", calls.total);
    json.field("max_ns", calls.longest);
  });
  json.key("ranges").objects(report.ranges, [&](const RangeTotal& range) {
    json.field("name", range.name);
    json.field("count", range.count);
    json.field("host_ns", range.host_time);
    json.field("gpu_ns", range.gpu_time);
    json.field("kernels", range.gpu_time ? std::optional(range.kernels) : std::nullopt);
    json.field("open", range.open);
  });
}

}  // namespace

void write_report(JsonWriter& json, const Report& report) {
  json.object([&] {
    json.field("schema", 1);
    json.field("complete", report.complete);
    json.key("warnings").objects(report.warnings, [&](const Warning& warning) {
      json.field("id", warning.id);
      json.field("message", warning.message);
    });
    json.key("run");
    report.run ? json.object([&] { write_run(json, *report.run); }) : json.value(std::nullopt);
    json.key("processes").objects(report.processes, [&](const ProcessSummary& process) {
      write_process(json, process);
    });
    json.key("devices").objects(report.devices, [&](const DeviceSummary& device) {
      write_device(json, device, report.origin);
    });
    write_slowest_rank(json, report);
    write_critical_path(json, report.critical_path);
    write_totals(json, report);
    json.key("findings").objects(report.findings, [&](const Finding& finding) {
      json.field("id", finding.id);
      json.field("message", finding.message);
      json.field("fix", finding.fix);
      json.field("saving_ns", finding.saving);
      json.field("start_ns", finding.look_at.start);
      json.field("end_ns", finding.look_at.end);
    });
    json.key("telemetry").objects(report.telemetry, [&](const Telemetry& gpu) {
      write_telemetry(json, gpu);
    });
  });
}

std::string json_report(const Report& report) {
  JsonWriter json;
  write_report(json, report);
  return json.text();
}

}  // namespace warptrace
