#include "columns/report_tables.h"

#include <algorithm>
#include <string>

#include "base/text.h"
#include "base/units.h"

namespace warptrace {
namespace {

std::optional<Extent> extent_of(std::uint32_t x, std::uint32_t y, std::uint32_t z) {
  return x == 0 ? std::nullopt : std::optional(Extent{x, y, z});
}

std::string note_if_any(std::uint64_t count, std::string_view what) {
  return count == 0 ? "" : concat(format_count(count), " ", what);
}

// Each overload shows the first `count` of its rows.

ReportTable describe(std::span<const KernelTotal> rows, std::size_t count) {
  using Row = KernelTotal;
  Time sum = 0;
  for (const Row& row : rows) accumulate(sum, row.total);
  const auto percentile = [](Time Row::* member) {
    return [member](const Row& row) {
      return row.has_percentiles ? std::optional(row.*member) : std::nullopt;
    };
  };
  const auto limit = [](double KernelLimits::* member) {
    return [member](const Row& row) {
      const std::optional<KernelLimits> limits = limits_of(row.counters);
      return limits ? std::optional((*limits).*member) : std::nullopt;
    };
  };
  const auto bound = [](const Row& row) {
    const std::optional<KernelLimits> limits = limits_of(row.counters);
    return limits ? std::optional(name_of(limits->bound)) : std::nullopt;
  };
  // A terminal has room for these or for the p99.
  const bool has_limits =
      std::ranges::any_of(rows, [&](const Row& row) { return bound(row).has_value(); });
  const auto if_measured = [has_limits](std::string_view heading) {
    return has_limits ? heading : "";
  };
  Columns<Row> columns;
  columns.add({"name", "Kernels", Unit::kName}, &Row::name)
      .add("full_name", &Row::full_name)
      .add("symbol", &Row::symbol)
      .add({"count", "count", Unit::kCount}, &Row::count)
      .add({"total_ns", "total", Unit::kNanoseconds}, &Row::total)
      .add({"", "share"}, [sum](const Row& row) { return format_share(row.total, sum); })
      .add({"", "on critical path", Unit::kNanoseconds, Screens::kPage}, &Row::critical)
      .add("min_ns", &Row::shortest)
      .add({"median_ns", "median", Unit::kNanoseconds}, percentile(&Row::median))
      .add({"p99_ns", "p99", Unit::kNanoseconds, has_limits ? Screens::kPage : Screens::kBoth},
           percentile(&Row::p99))
      .add("max_ns", &Row::longest)
      .add("critical_ns", &Row::critical)
      .add("grid",
           [](const Row& row) {
             return extent_of(row.shape.grid_x, row.shape.grid_y, row.shape.grid_z);
           })
      .add("block",
           [](const Row& row) {
             return extent_of(row.shape.block_x, row.shape.block_y, row.shape.block_z);
           })
      .add("registers", [](const Row& row) { return known(row.shape.registers); })
      .add("shared_memory_bytes", [](const Row& row) { return shared_bytes_of(row.shape); })
      .add({"class", "class", Unit::kText, Screens::kPage},
           [](const Row& row) { return name_of(row.kind.its_class); })
      .add("precision", [](const Row& row) { return known(row.kind.precision); })
      .add("tensor_cores",
           [](const Row& row) {
             const std::optional<bool> uses = row.kind.uses_tensor_cores;
             return uses ? known(*uses ? "yes" : "no") : std::nullopt;
           })
      .add({"memory_limit_pct", if_measured("memory"), Unit::kPercent},
           limit(&KernelLimits::memory))
      .add({"compute_limit_pct", if_measured("compute"), Unit::kPercent},
           limit(&KernelLimits::compute))
      .add({"bound", if_measured("bound")}, bound)
      .add("counter_samples", [](const Row& row) { return row.counters.samples(); });
  for (const Counter& counter : kCounters) {
    if (!counter.is_share()) continue;
    columns.add({counter.key}, [&counter, bound](const Row& row) {
      return bound(row) ? row.counters.of(counter.member) : std::nullopt;
    });
  }
  return {columns.table("kernels", rows.first(count)), 0};
}

ReportTable describe(std::span<const ClassTotal> rows, std::size_t count) {
  using Row = ClassTotal;
  Columns<Row> columns;
  columns.add("name", &Row::name)
      .add("count", &Row::count)
      .add("total_ns", &Row::total)
      .add("tensor_core_ns", &Row::on_tensor_cores);
  return {columns.table("classes", rows.first(count))};
}

ReportTable describe(std::span<const CollectiveTotal> rows, std::size_t count) {
  using Row = CollectiveTotal;
  const bool are_bounds =
      std::ranges::any_of(rows, [](const Row& row) { return !row.waiting && row.bus_bytes > 0; });
  Columns<Row> columns;
  columns.add({"name", "Collectives", Unit::kName}, &Row::name)
      .add({"count", "calls", Unit::kCount}, &Row::count)
      .add("bytes", [](const Row& row) { return known(row.bytes); })
      .add({"mean_bytes", "size", Unit::kBytes},
           [](const Row& row) { return known(row.bytes / row.count); })
      .add({"total_ns", "total", Unit::kNanoseconds}, &Row::total)
      .add({"waiting_ns", "waiting", Unit::kNanoseconds}, &Row::waiting)
      .add({"bus_bytes_per_second", are_bounds ? "bus, at least" : "bus bandwidth",
            Unit::kBytesPerSecond},
           &Row::bus_bytes_per_second);
  return {columns.table("collectives", rows.first(count)), 3};
}

ReportTable describe(std::span<const CopyTotal> rows, std::size_t count) {
  using Row = CopyTotal;
  const auto route = [](const Row& row) {
    return row.direction + (row.host_memory.empty() ? "" : ", " + row.host_memory);
  };
  const auto bytes = [](const Row& row) { return known(row.bytes); };
  Columns<Row> columns;
  columns.add({"", "Copies", Unit::kName}, route)
      .add("direction", &Row::direction)
      .add("host_memory", [](const Row& row) { return known(row.host_memory); })
      .add({"count", "count", Unit::kCount}, &Row::count)
      .add("bytes", bytes)
      .add({"total_ns", "total", Unit::kNanoseconds}, &Row::total)
      .add({"", "size", Unit::kBytes}, bytes)
      .add({"bytes_per_second", "bandwidth", Unit::kBytesPerSecond}, &Row::bytes_per_second);
  return {columns.table("copies", rows.first(count)), 3};
}

ReportTable describe(std::span<const RangeTotal> rows, std::size_t count) {
  using Row = RangeTotal;
  Columns<Row> columns;
  columns.add({"name", "Ranges", Unit::kName}, &Row::name)
      .add({"", "note", Unit::kNote},
           [](const Row& row) { return note_if_any(row.open, "still open"); })
      .add({"count", "count", Unit::kCount}, &Row::count)
      .add({"host_ns", "host time", Unit::kNanoseconds}, &Row::host_time)
      .add({"gpu_ns", "GPU time", Unit::kNanoseconds}, &Row::gpu_time)
      .add({"kernels", "kernels", Unit::kCount},
           [](const Row& row) { return row.gpu_time ? std::optional(row.kernels) : std::nullopt; })
      .add("open", &Row::open)
      .add({"median_ns", "median", Unit::kNanoseconds}, &Row::median)
      .add({"p99_ns", "p99", Unit::kNanoseconds}, &Row::p99)
      .add({"max_ns", "slowest", Unit::kNanoseconds},
           [](const Row& row) {
             return row.slowest.empty() ? std::nullopt : std::optional(duration(row.slowest[0]));
           })
      .add({"", "at", Unit::kNanoseconds}, [](const Row& row) {
        return row.slowest.empty() ? std::nullopt : std::optional(row.slowest[0].start);
      });
  return {columns.table("ranges", rows.first(count)), 4};
}

ReportTable describe(std::span<const CallTotal> rows, std::size_t count) {
  using Row = CallTotal;
  Columns<Row> columns;
  columns.add({"name", "Calls", Unit::kName}, &Row::name)
      .add({"", "note", Unit::kNote},
           [](const Row& row) { return note_if_any(row.failed, "failed"); })
      .add({"count", "count", Unit::kCount}, &Row::count)
      .add("failed", &Row::failed)
      .add({"total_ns", "total", Unit::kNanoseconds}, &Row::total)
      .add({"", "mean", Unit::kNanoseconds},
           [](const Row& row) { return row.total / static_cast<Time>(row.count); })
      .add({"max_ns", "longest", Unit::kNanoseconds}, &Row::longest);
  return {columns.table("calls", rows.first(count)), 5};
}

ReportTable describe(std::span<const LineTotal> rows, std::size_t count) {
  using Row = LineTotal;
  Columns<Row> columns;
  columns.add({"", "Lines", Unit::kName}, &Row::label)
      .add("file", &Row::file)
      .add("line", [](const Row& row) { return known(row.line); })
      .add("function", &Row::function)
      .add({"gpu_ns", "GPU time", Unit::kNanoseconds}, &Row::gpu_time)
      .add({"launches", "launches", Unit::kCount}, &Row::operations)
      .add({"idle_ns", "GPU idle", Unit::kNanoseconds}, &Row::idle_time)
      .add("backward_gpu_ns", &Row::in_backward_pass)
      .add("source", [](const Row& row) { return known(row.source); });
  return {columns.table("lines", rows.first(count)), 1};
}

ReportTable describe(std::span<const OperatorTotal> rows, std::size_t count) {
  using Row = OperatorTotal;
  Columns<Row> columns;
  const bool are_estimates = std::ranges::any_of(rows, &Row::estimated);
  columns.add({"name", "Operators", Unit::kName}, &Row::name)
      .add({"count", are_estimates ? "~count" : "count", Unit::kCount}, &Row::count)
      .add({"gpu_ns", "GPU time", Unit::kNanoseconds}, &Row::gpu_time)
      .add({"host_ns", are_estimates ? "~host time" : "host time", Unit::kNanoseconds},
           &Row::host_time)
      .add({"launches", "launches", Unit::kCount}, &Row::operations)
      .add("estimated_count", &Row::estimated);
  return {columns.table("operators", rows.first(count)), 2};
}

}  // namespace

std::vector<ReportTable> report_tables(const WorkSummary& work, std::size_t max_rows) {
  std::vector<ReportTable> tables;
  for_each_total(
      [&](const auto& rows) {
        tables.emplace_back(describe(rows, std::min(rows.size(), max_rows))).total_rows =
            rows.size();
      },
      work);
  return tables;
}

std::vector<ReportTable> tables_for_screen(const WorkSummary& work, std::size_t max_rows) {
  std::vector<ReportTable> tables = report_tables(work, max_rows);
  // The classes are a sentence there.
  std::erase_if(tables, [](const ReportTable& table) { return table.name == "classes"; });
  std::ranges::stable_sort(tables, {}, &ReportTable::place_on_screen);
  return tables;
}

Columns<Finding> finding_columns() {
  return Columns<Finding>()
      .add("id", &Finding::id)
      .add("message", &Finding::full_message)
      .add("fix", &Finding::fix)
      .add("saving_ns", &Finding::saving)
      .add("start_ns", [](const Finding& row) { return row.evidence.worst.start; })
      .add("end_ns", [](const Finding& row) { return row.evidence.worst.end; });
}

void add_evidence(Columns<Finding>& columns) {
  const auto plain = [](auto member) {
    return [member](const Finding& row) { return row.evidence.*member; };
  };
  const auto if_known = [](auto member) {
    return [member](const Finding& row) { return known(row.evidence.*member); };
  };
  columns.add("count", plain(&Evidence::count))
      .add("total_ns", plain(&Evidence::total))
      .add("file", if_known(&Evidence::file))
      .add("host", if_known(&Evidence::host))
      .add("rank", plain(&Evidence::rank))
      .add("pid", if_known(&Evidence::pid))
      .add("gpu", [](const Finding& row) { return known(row.evidence.gpu, kUnknown); })
      .add("gpu_uuid", if_known(&Evidence::gpu_uuid))
      .add("stream", plain(&Evidence::stream))
      .add("operation", if_known(&Evidence::operation))
      .add("operation_correlation", if_known(&Evidence::operation_correlation))
      .add("call", if_known(&Evidence::call))
      .add("call_correlation", if_known(&Evidence::call_correlation))
      .add("range", if_known(&Evidence::range));
}

}  // namespace warptrace
