#include "report/wording.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/paths.h"
#include "base/text.h"
#include "base/units.h"

namespace warptrace {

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

std::string describe_shares(std::span<const std::string_view> names, std::span<const Time> times) {
  constexpr std::size_t kMaxNamed = 4;
  const Time whole = std::reduce(times.begin(), times.end());
  std::vector<std::size_t> order(names.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t part) { return times[part]; });
  std::vector<std::string> parts;
  for (const std::size_t part : order) {
    if (times[part] > whole / 50 && parts.size() < kMaxNamed)
      parts.push_back(concat(names[part], " ", format_share(times[part], whole)));
  }
  return join(parts, ", ");
}

std::string describe_saving(const Report& report, const Finding& finding) {
  if (!finding.saving) return "saving unknown";
  if (*finding.saving == 0) return "nothing to save";
  const Time span = length_of_run(report);
  return concat("saves about ", format_duration(*finding.saving), " (",
                format_share(std::min(*finding.saving, span), span), ")");
}

std::vector<std::string> conclusions(const Report& report) {
  if (!report.has_causes) return {};
  std::vector<std::string> remarks;
  if (report.findings.empty()) remarks.push_back(report.verdict.message);
  if (!report.verdict.next_step.empty()) {
    remarks.push_back(report.verdict.next_step);
  } else if (report.critical_path && report.critical_path->length > 0) {
    remarks.push_back("Critical path: " +
                      describe_shares(kPathPartNames, report.critical_path->parts));
  }
  return remarks;
}

}  // namespace warptrace
