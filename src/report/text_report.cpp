#include "report/text_report.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "base/units.h"
#include "report/device_text.h"
#include "report/findings_text.h"
#include "report/telemetry_text.h"
#include "report/wording.h"
#include "trace/properties.h"

namespace warptrace {
namespace {

using Tone = Page::Tone;

struct Limits {
  std::size_t kernels;
  std::size_t other_rows;
  std::size_t streams;
  std::size_t gpu_rows;
  std::size_t findings;
  bool every_gpu;
};

void write_heading(Page& page, const Report& report) {
  std::vector<std::string> facts;
  if (!report.files.empty()) facts.push_back(count_of(report.files.size(), "file"));
  if (report.processes.size() > 1)
    facts.push_back(count_of(report.processes.size(), "process", "processes"));
  if (report.run) {
    const ProcessSummary& run = *report.run;
    page.put(run.command, Tone::kStrong).end_line();
    if (const auto signal = run.property(property::kExitSignal); !signal.empty()) {
      facts.push_back(concat("ended by ", signal));
    } else if (const auto status = run.property(property::kExitStatus);
               !status.empty() && status != "0") {
      facts.push_back(concat("exit status ", status));
    }
    if (const auto window = run.property(property::kWindow); !window.empty()) {
      facts.push_back(concat("recorded with ", window));
    }
  }
  if (!report.selection.is_everything())
    facts.push_back("shown " + describe_selection(report.selection));
  if (!facts.empty()) page.wrap(join(facts, "; "), 0);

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
    page.wrap(concat(has_doubtful_data(report.warnings) ? "Nothing is known of the GPU's work "
                                                        : "No GPU work ",
                     report.selection.is_everything() ? "in this trace"
                                                      : describe_selection(report.selection),
                     "."),
              0);
    return;
  }
  const std::optional<SlowestRank> slowest = find_slowest_rank(report.devices);
  const bool needs_table = slowest || report.devices.size() > (limits.every_gpu ? 2 : 1);
  if (needs_table) {
    page.gap();
    write_device_table(page, report, limits.gpu_rows);
  }
  if (slowest && slowest->own_time > slowest->median_own_time)
    write_slowest_rank(page, report, *slowest);
  constexpr std::size_t kMostParagraphs = 16;  // beyond that, the table has to do
  const DeviceSummary& foremost =
      slowest ? report.devices[slowest->device]
              : *std::ranges::max_element(report.devices, {}, &DeviceSummary::busy);
  const bool shows_all = limits.every_gpu && report.devices.size() <= kMostParagraphs;
  for (const DeviceSummary& device : report.devices) {
    if (!shows_all && &device != &foremost) continue;
    page.gap();
    write_device(page, report, device, limits.streams);
  }
}

template <class Item, class MakeRow>
void write_table(Page& page, Page::Row heading, const std::vector<Item>& items, std::size_t most,
                 const MakeRow& make_row) {
  if (items.empty() || most == 0) return;
  if (items.size() > most)
    heading[0] += concat(" (top ", most, " of ", format_count(items.size()), ")");
  std::vector<Page::Row> rows = {std::move(heading)};
  for (std::size_t i = 0; i < std::min(most, items.size()); ++i) rows.push_back(make_row(items[i]));
  page.gap();
  page.table(rows);
}

void write_tables(Page& page, const Report& report, const Limits& limits) {
  Time kernel_sum = 0;
  for (const KernelTotal& kernel : report.kernels) accumulate(kernel_sum, kernel.total);
  write_table(page, {"Kernels", "count", "total", "share", "median", "p99"}, report.kernels,
              limits.kernels, [&](const KernelTotal& kernel) -> Page::Row {
                return {kernel.name,
                        format_count(kernel.count),
                        format_duration(kernel.total),
                        format_share(kernel.total, kernel_sum),
                        kernel.has_percentiles ? format_duration(kernel.median) : "-",
                        kernel.has_percentiles ? format_duration(kernel.p99) : "-"};
              });
  write_table(
      page, {"Copies", "count", "total", "size", "bandwidth"}, report.copies, limits.other_rows,
      [](const CopyTotal& copies) -> Page::Row {
        const std::optional<double> rate = copies.bytes_per_second();
        return {copies.direction + (copies.host_memory.empty() ? "" : ", " + copies.host_memory),
                format_count(copies.count), format_duration(copies.total),
                copies.bytes == 0 ? "-" : format_bytes(copies.bytes),
                rate ? format_bandwidth(*rate) : "-"};
      });
  write_table(page, {"Ranges", "count", "host time", "GPU time", "kernels"}, report.ranges,
              limits.other_rows, [](const RangeTotal& range) -> Page::Row {
                return {range.open == 0
                            ? range.name
                            : concat(range.name, " (", format_count(range.open), " still open)"),
                        format_count(range.count), format_duration(range.host_time),
                        range.gpu_time ? format_duration(*range.gpu_time) : "-",
                        range.gpu_time ? format_count(range.kernels) : "-"};
              });
  write_table(page, {"Calls", "count", "total", "mean", "longest"}, report.calls, limits.other_rows,
              [](const CallTotal& calls) -> Page::Row {
                return {calls.failed == 0
                            ? calls.name
                            : concat(calls.name, " (", format_count(calls.failed), " failed)"),
                        format_count(calls.count), format_duration(calls.total),
                        format_duration(calls.total / static_cast<Time>(calls.count)),
                        format_duration(calls.longest)};
              });
}

Page lay_out(const Report& report, TerminalStyle style, const Limits& limits) {
  Page page(style);
  write_heading(page, report);
  write_warnings(page, report);
  write_findings(page, report, limits.findings);
  write_devices(page, report, limits);
  write_tables(page, report, limits);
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
                  .every_gpu = true})
      .text();
}

}  // namespace warptrace
