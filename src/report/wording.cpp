#include "report/wording.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/names.h"
#include "base/paths.h"
#include "base/text.h"
#include "base/units.h"

namespace warptrace {
namespace {

struct Sums {
  Time longest_span = 0;
  Time spans = 0;
  Time busy = 0;
  Time unexplained = 0;

  explicit Sums(const Report& report) {
    for (const DeviceSummary& device : report.devices) {
      longest_span = std::max(longest_span, duration(device.span));
      accumulate(spans, duration(device.span));
      accumulate(busy, device.busy);
      accumulate(unexplained, device.idle[static_cast<std::size_t>(IdleCause::kUnexplained)]);
    }
    for (const Telemetry& gpu : report.telemetry) {
      if (report.devices.empty()) longest_span = std::max(longest_span, gpu.covered.value_or(0));
    }
  }
};

std::string explain_no_finding(const Report& report, const Sums& sums) {
  if (!report.critical_path)
    return "No finding: without the program's calls, a trace does not show what waited for what.";
  if (has_doubtful_data(report.warnings)) {
    return "No finding, but that does not show that all is well: as the warnings say, events are "
           "missing or wrong.";
  }
  Time communicating = 0;
  for (const KernelTotal& kernel : report.kernels)
    accumulate(communicating, is_communication(kernel.name) ? kernel.total : 0);
  if (communicating > sums.spans / 2) {
    return "No finding: most of the time is inside collectives, which includes waiting for other "
           "ranks. Open all the ranks' traces together to see which one is late.";
  }
  if (sums.busy >= sums.spans / 10 * 8)
    return "Healthy: the GPU is kept busy, and nothing found would save 2% of the run.";
  if (sums.unexplained > (sums.spans - sums.busy) / 2) {
    return "No finding: this trace does not show why the GPU was idle. Work may be missing from "
           "it, or have waited for another process.";
  }
  return "No finding: the idle time is set-up, or spread over causes that each save under 2%.";
}

// By its plain identifier, which is what ncu matches by default.
std::string point_at(const KernelTotal& kernel, const Report& report) {
  const std::string name = kernel.name.substr(0, kernel.name.find('<'));
  const bool has_command = report.run && report.run->command != "warptrace selftest";
  return concat("Most of the time is inside ", name, ". To look into it: ncu --set full -c 1 -k ",
                shell_join({name}), " ", has_command ? report.run->command : "PROGRAM");
}

}  // namespace

std::string title_of(const Report& report, const DeviceSummary& device) {
  std::string title =
      device.properties.ordinal == kUnknown ? "GPU ?" : concat("GPU ", device.properties.ordinal);
  const auto differs_in_host = [&](const DeviceSummary& other) {
    return other.host != device.host;
  };
  if (std::ranges::any_of(report.devices, differs_in_host) && !device.host.empty())
    title += " on " + device.host;
  if (device.rank) return concat(title, ", rank ", *device.rank);
  // Under CUDA_VISIBLE_DEVICES every process calls its own GPU 0.
  const auto has_same_number = [&](const DeviceSummary& other) {
    return other.host == device.host && other.properties.ordinal == device.properties.ordinal;
  };
  const bool is_ambiguous = std::ranges::count_if(report.devices, has_same_number) > 1;
  if (!is_ambiguous) return title;
  return concat(title, " (",
                device.file.empty() ? device.uuid.substr(0, 12) : file_name(device.file), ")");
}

std::string draw_shares(const std::vector<float>& shares, bool unicode) {
  static const std::vector<std::string_view> kAscii = {" ", ".", "-", "=", "#"};
  static const std::vector<std::string_view> kBlocks = {" ", "▁", "▂", "▃", "▄",
                                                        "▅", "▆", "▇", "█"};
  const auto& levels = unicode ? kBlocks : kAscii;
  const auto top = static_cast<long>(levels.size() - 1);
  std::string line;
  for (const float share : shares) {
    const long level = std::clamp(std::lround(share * static_cast<float>(top)), 1L, top);
    line += levels[share > 0 ? static_cast<std::size_t>(level) : 0];
  }
  return line;
}

std::string format_reading(double value, std::string_view unit) {
  if (unit == "MiB") return format_bytes(static_cast<std::uint64_t>(value * (1 << 20)));
  if (unit == "MB/s") return format_bandwidth(value * 1e6);
  if (unit == "J" && value >= 1e4)
    return value < 1e7 ? format_reading(value / 1e3, "kJ") : format_reading(value / 1e6, "MJ");
  const std::int64_t tenths = std::llround(value * 10);
  const std::string number = tenths >= 1000 || tenths % 10 == 0
                                 ? concat(std::llround(value))
                                 : concat(tenths / 10, ".", tenths % 10);
  return concat(number, unit == "%" ? "" : " ", unit);
}

std::string describe_selection(const Selection& selection) {
  std::vector<std::string> parts;
  if (!selection.range.empty()) parts.push_back(concat("within range '", selection.range, "'"));
  if (selection.from != -kForever) parts.push_back("from " + format_duration(selection.from));
  if (selection.to != kForever) parts.push_back("up to " + format_duration(selection.to));
  return join(parts, " ");
}

std::string describe_shares(std::span<const std::string_view> names, std::span<const Time> times) {
  constexpr std::size_t kMostNamed = 4;
  const Time whole = std::reduce(times.begin(), times.end());
  std::vector<std::size_t> order(names.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t part) { return times[part]; });
  std::vector<std::string> parts;
  for (const std::size_t part : order) {
    if (times[part] > whole / 50 && parts.size() < kMostNamed)
      parts.push_back(concat(names[part], " ", format_share(times[part], whole)));
  }
  return join(parts, ", ");
}

std::string describe_saving(const Report& report, const Finding& finding) {
  if (!finding.saving) return "saving unknown";
  if (*finding.saving == 0) return "nothing to save";
  const Time span = Sums(report).longest_span;
  return concat("saves about ", format_duration(*finding.saving), " (",
                format_share(std::min(*finding.saving, span), span), ")");
}

std::vector<std::string> conclusions(const Report& report) {
  if (!report.has_causes) return {};
  const Sums sums(report);
  std::vector<std::string> remarks;
  if (report.findings.empty()) remarks.push_back(explain_no_finding(report, sums));
  const bool has_no_saving =
      report.findings.empty() || report.findings.front().saving.value_or(0) == 0;
  // A collective mostly waits for other ranks, and hangs when ncu replays it alone.
  if (has_no_saving && !report.kernels.empty() &&
      !is_communication(report.kernels.front().symbol) &&
      report.kernels.front().total > sums.spans / 2) {
    remarks.push_back(point_at(report.kernels.front(), report));
  } else if (report.critical_path && report.critical_path->length > 0) {
    remarks.push_back("Critical path: " +
                      describe_shares(kPathPartNames, report.critical_path->parts));
  }
  return remarks;
}

}  // namespace warptrace
