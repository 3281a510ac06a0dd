#include "report/text_report.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/text.h"
#include "base/units.h"
#include "columns/memory_tables.h"
#include "columns/report_tables.h"
#include "report/device_text.h"
#include "report/findings_text.h"
#include "report/memory_text.h"
#include "report/snapshot_text.h"
#include "report/telemetry_text.h"
#include "report/wording.h"
#include "trace/properties.h"

namespace warptrace {
namespace {

struct Limits {
  std::size_t kernels;
  std::size_t other_rows;
  std::size_t streams;
  std::size_t gpu_rows;
  std::size_t findings;
  bool every_gpu;
  std::size_t start_up_findings = 0;
};

void write_heading(Page& page, const Report& report) {
  if (report.run) page.put(report.run->command, Tone::kStrong).end_line();
  if (const std::vector<std::string> facts = describe_recording(report); !facts.empty())
    page.wrap(join(facts, "; "), 0);
  std::set<std::string> libraries;
  for (const ProcessSummary& process : report.processes) {
    const std::string_view path = process.property(property::kCuptiPath);
    if (!path.empty())
      libraries.insert(concat("CUPTI ", process.property(property::kCuptiVersion), " from ", path));
  }
  for (const std::string& library : libraries) page.put(library, Tone::kFaint).end_line();
}

void write_warnings(Page& page, const Report& report) {
  if (!report.warnings.empty()) page.gap();
  for (const Warning& warning : report.warnings) {
    page.put("warning: ", Tone::kWarning).wrap(warning.message, 9);
  }
}

void write_devices(Page& page, const Report& report, const Limits& limits) {
  if (is_about_samples(report)) return write_telemetry(page, report.telemetry);
  if (report.devices.empty()) {
    page.gap();
    page.wrap(describe_lack_of_work(report), 0);
    return;
  }
  if (report.in_steps) {
    page.gap();
    page.put("The figures below are for the steps. --no-steps gives those of the whole run.",
             Tone::kFaint)
        .end_line();
  }
  const std::vector<DeviceSummary>& devices = report.judged_work().devices;
  const std::optional<SlowestRank>& slowest = report.slowest_rank;
  const bool needs_table =
      (slowest && devices.size() > 1) || devices.size() > (limits.every_gpu ? 2 : 1);
  if (needs_table) {
    page.gap();
    write_device_table(page, report, limits.gpu_rows);
  }
  if (const auto said = describe_slowest_rank(report)) {
    page.gap();
    page.put(said->first + ": ", Tone::kStrong).wrap(said->second, 2);
  }
  constexpr std::size_t kMaxParagraphs = 16;  // beyond that, the table has to do
  const auto foremost = std::ranges::max_element(devices, {}, [&](const DeviceSummary& device) {
    return std::pair(slowest && device.rank == slowest->rank, device.busy);
  });
  const bool shows_all = limits.every_gpu && devices.size() <= kMaxParagraphs;
  for (const DeviceSummary& device : devices) {
    if (!shows_all && &device != &*foremost) continue;
    page.gap();
    write_device(page, report, device, limits.streams);
  }
}

std::string format_cell(const Cell& cell, Unit unit) {
  return std::visit(
      [unit]<class Value>(const Value& value) -> std::string {
        if constexpr (std::is_same_v<Value, std::string_view>) {
          return std::string(value);
        } else if constexpr (std::is_arithmetic_v<Value>) {
          if (unit == Unit::kNanoseconds) return format_duration(static_cast<Time>(value));
          if (unit == Unit::kBytes) return format_bytes(static_cast<std::uint64_t>(value));
          if (unit == Unit::kBytesPerSecond) return format_bandwidth(static_cast<double>(value));
          if (unit == Unit::kPercent) return concat(std::llround(value), "%");
          return format_count(static_cast<std::uint64_t>(value));
        } else {
          return "-";
        }
      },
      cell);
}

void write_table(Page& page, const ReportTable& table, std::size_t max_rows) {
  if (table.total_rows == 0 || max_rows == 0) return;
  std::vector<Page::Row> rows(1);
  for (const Column& column : table.columns) {
    if (column.is_on(Screens::kTerminal) && column.unit != Unit::kNote)
      rows[0].emplace_back(column.heading);
  }
  if (table.total_rows > max_rows)
    rows[0][0] += concat(" (top ", max_rows, " of ", format_count(table.total_rows), ")");
  table.for_each_row([&](std::span<const Cell> cells) {
    if (rows.size() > max_rows) return;
    Page::Row& row = rows.emplace_back();
    for (std::size_t at = 0; at < cells.size(); ++at) {
      const Column& column = table.columns[at];
      if (!column.is_on(Screens::kTerminal)) continue;
      std::string text = format_cell(cells[at], column.unit);
      if (column.unit != Unit::kNote) {
        row.push_back(std::move(text));
      } else if (!text.empty()) {
        row.back() += concat(" (", text, ")");
      }
    }
  });
  page.gap();
  page.table(rows);
}

void write_time_without_lines(Page& page, const WorkSummary& work) {
  Time all = 0;
  for (const KernelTotal& kernel : work.kernels) accumulate(all, kernel.total);
  for (const CopyTotal& copies : work.copies) accumulate(all, copies.total);
  Time named = 0;
  for (const LineTotal& line : work.lines) accumulate(named, line.gpu_time);
  if (all - named > all / 50)
    page.put(concat("  ", format_share(all - named, all), " of the GPU time has no line."),
             Tone::kFaint)
        .end_line();
}

void write_lack_of_bounds(Page& page, const WorkSummary& work) {
  Time all = 0;
  Time unmeasured = 0;
  for (const KernelTotal& kernel : work.kernels) {
    accumulate(all, kernel.total);
    if (!limits_of(kernel.counters)) accumulate(unmeasured, kernel.total);
  }
  const auto has_fine_counters = [](const DeviceSummary& device) {
    return device.counters.of(&CounterSample::issue).has_value();
  };
  if (unmeasured > all / 10 && std::ranges::any_of(work.devices, has_fine_counters))
    page.put(concat("  ", format_share(unmeasured, all),
                    " has no bound: too short, or overlapped. Try --counter-interval 50us."),
             Tone::kFaint)
        .end_line();
}

void write_tables(Page& page, const Report& report, const Limits& limits) {
  const WorkSummary& work = report.judged_work();
  for (const ReportTable& table :
       tables_for_screen(work, std::max(limits.kernels, limits.other_rows))) {
    // Where there is room for one table only, a Python program's lines say more than its kernels.
    const bool leads_with_lines =
        limits.other_rows == 0 && work.lines.size() > 1 && !work.operators.empty();
    const bool is_main = table.name == (leads_with_lines ? "lines" : "kernels");
    const std::size_t rows = is_main ? limits.kernels : limits.other_rows;
    write_table(page, table, rows);
    if (table.name == "kernels" && rows > 0) write_lack_of_bounds(page, work);
    if (table.name == "lines" && table.total_rows > 0 && rows > 0)
      write_time_without_lines(page, work);
  }
}

// On a first screen, it is left to the runs that come near the GPU's size.
void write_memory_owners(Page& page, const Report& report, const Limits& limits) {
  const GpuMemory* gpu = report.memory.fullest();
  if (gpu == nullptr || gpu->owners.empty()) return;
  const bool is_tight = gpu->peak.live > gpu->peak.capacity.value_or(UINT64_MAX) / 2;
  if (!limits.every_gpu && (!is_tight || report.failure)) return;
  const std::size_t rows = std::max(limits.other_rows, std::min<std::size_t>(limits.kernels, 3));
  write_table(page, owner_table(*gpu, rows), rows);
  std::vector<std::string> remarks;
  if (!gpu->largest_owners_parts.empty())
    remarks.push_back(concat("The first has ", describe_parts(gpu->largest_owners_parts), "."));
  if (report.memory.gpus.size() > 1)
    remarks.push_back(concat("That is GPU ", gpu->gpu, gpu->file.empty() ? "" : " of " + gpu->file,
                             ", the fullest."));
  if (const std::uint64_t rest = gpu->bytes_without_line(); rest > gpu->peak.live / 50)
    remarks.push_back(format_bytes(rest) + " have no line.");
  if (const std::uint64_t pinned = report.memory.peak_pinned.value_or(0); pinned > 1 << 20)
    remarks.push_back(concat("The host has up to ", format_bytes(pinned), " pinned."));
  if (rows > 0 && !remarks.empty()) page.put("  ").wrap(join(remarks, " "), 2);
}

Page lay_out(const Report& report, TerminalStyle style, const Limits& limits) {
  Page page(style);
  write_failure(page, report);
  write_heading(page, report);
  write_warnings(page, report);
  if (report.snapshot)
    write_snapshot(page, *report.snapshot, std::max<std::size_t>(limits.gpu_rows, 4));
  write_findings(page, report, limits.findings, limits.start_up_findings);
  write_devices(page, report, limits);
  write_tables(page, report, limits);
  write_memory_owners(page, report, limits);
  return page;
}

}  // namespace

std::string first_screen(const Report& report, TerminalStyle style) {
  constexpr std::size_t kLines = 38;  // two more say where the file is
  constexpr Limits kEverTighter[] = {{8, 4, 6, 8, 3, false}, {6, 3, 4, 8, 3, false},
                                     {5, 2, 3, 8, 3, false}, {5, 0, 3, 8, 3, false},
                                     {4, 0, 3, 8, 2, false}, {3, 0, 1, 4, 1, false},
                                     {0, 0, 1, 2, 1, false}};
  Page page(style);
  for (const Limits& limits : kEverTighter) {
    page = lay_out(report, style, limits);
    if (page.line_count() <= kLines) break;
  }
  return page.text();
}

std::string text_report(const Report& report, TerminalStyle style, std::size_t top) {
  return lay_out(report, style,
                 {.kernels = top,
                  .other_rows = top,
                  .streams = top,
                  .gpu_rows = SIZE_MAX,
                  .findings = SIZE_MAX,
                  .every_gpu = true,
                  .start_up_findings = SIZE_MAX})
      .text();
}

}  // namespace warptrace
