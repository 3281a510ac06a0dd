#include "report/wording.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/paths.h"
#include "base/text.h"
#include "base/unicode.h"
#include "base/units.h"
#include "report/snapshot_text.h"
#include "trace/properties.h"

namespace warptrace {
namespace {

// The places of the few that are worth naming, the largest first.
std::vector<std::size_t> largest_parts(std::span<const Time> times) {
  constexpr std::size_t kMaxNamed = 4;
  const Time whole = std::reduce(times.begin(), times.end());
  std::vector<std::size_t> order(times.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t part) { return times[part]; });
  std::erase_if(order, [&](std::size_t part) { return times[part] <= whole / 50; });
  order.resize(std::min(order.size(), kMaxNamed));
  return order;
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

std::string describe_shares(std::span<const std::string_view> names, std::span<const Time> times) {
  const Time whole = std::reduce(times.begin(), times.end());
  std::vector<std::string> parts;
  for (const std::size_t part : largest_parts(times))
    parts.push_back(concat(names[part], " ", format_share(times[part], whole)));
  return join(parts, ", ");
}

std::string describe_saving(const Finding& finding, Time whole, Time step) {
  if (finding.has_ended_the_run)
    return concat("grew by ", format_bytes(finding.leaked_per_step),
                  " a step until memory ran out");
  if (finding.leaked_per_step > 0) {
    return concat("grows by ", format_bytes(finding.leaked_per_step), " a step",
                  finding.full_at_step
                      ? ", and fills the GPU at step " + format_count(*finding.full_at_step)
                      : "");
  }
  if (!finding.saving) return "saving unknown";
  if (*finding.saving == 0) return "nothing to save";
  const Time saving = finding.step_saving.value_or(*finding.saving);
  const Time base = finding.step_saving ? step : whole;
  return concat(finding.is_lower_bound ? "saves at least " : "saves about ",
                format_duration(saving), finding.step_saving ? " a step (" : " (",
                format_share(std::min(saving, base), base), ")");
}

std::vector<std::string> describe_loop(const LoopSummary& loop) {
  const StepSummary& steps = loop.steps;
  std::string first = count_of(steps.count, "step");
  if (steps.found_by == "range") first += concat(" ('", elide(steps.name, 30), "')");
  first += " of " + format_duration(steps.mean());
  if (steps.count > 2) {
    first += concat(" (median ", format_duration(steps.median), ", p99 ",
                    format_duration(steps.p99), ")");
  }
  first +=
      concat(". The GPU works for ", format_share(steps.busy, steps.length() - steps.unrecorded),
             steps.unrecorded > 0 ? " of what was recorded of a step." : " of a step.");
  std::vector<std::string> lines = {first};

  const StartUp& start_up = loop.start_up;
  const auto is_worth_a_line = [&](Time time) {
    return time > steps.mean() && time > steps.length() / 20;
  };
  if (is_worth_a_line(start_up.length) || loop.start_up_leads()) {
    constexpr std::array<std::string_view, kStartUpPartNames.size()> kWords = {
        "compiling", "autotuning", "loading code", "host work", "GPU work", "imports"};
    std::vector<std::string> parts;
    for (const std::size_t part : largest_parts(start_up.parts))
      parts.push_back(concat(kWords[part], " ", format_duration(start_up.parts[part])));
    lines.push_back(
        concat("Start-up took ", format_duration(start_up.length), ": ", join(parts, ", "), "."));
  }
  if (is_worth_a_line(steps.left_out))
    lines.push_back(concat("Another ", format_duration(steps.left_out),
                           " among them are not counted as steps."));
  if (is_worth_a_line(steps.work_after)) {
    lines.push_back(concat("Other work went on for ", format_duration(steps.work_after),
                           " after the last step. Select it with --from ",
                           steps.span.end / kMicrosecond + 1, "us."));
  }
  return lines;
}

std::string describe_classes(const Report& report) {
  const std::vector<ClassTotal>& classes = report.judged_work().classes;
  const auto is_known = [](const ClassTotal& row) {
    return row.name != name_of(KernelClass::kUnknownClass);
  };
  if (std::ranges::none_of(classes, is_known)) return {};
  Time all = 0;
  for (const ClassTotal& row : classes) accumulate(all, row.total);
  std::vector<std::string> parts;
  for (const ClassTotal& row : classes) {
    if (row.total < all / 50) break;
    parts.push_back(concat(
        row.name, " ",
        format_duration(report.in_steps ? report.in_steps->per_step(row.total) : row.total)));
  }
  return concat(report.in_steps ? "A step's kernels: " : "All kernels: ", join(parts, ", "));
}

std::vector<std::string> describe_recording(const Report& report) {
  std::vector<std::string> facts;
  if (!report.files.empty()) facts.push_back(count_of(report.files.size(), "file"));
  if (report.processes.size() > 1)
    facts.push_back(count_of(report.processes.size(), "process", "processes"));
  if (report.run) {
    const ProcessSummary& run = *report.run;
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
  if (report.snapshot) facts.push_back(describe_snapshot(*report.snapshot));
  if (report.pieces > 1)
    facts.push_back(concat("read in ", count_of(report.pieces, "piece"),
                           ", so medians of kernels and ranges are unknown"));
  if (!report.selection.is_everything())
    facts.push_back("shown " + describe_selection(report.selection));
  return facts;
}

std::vector<std::string> conclusions(const Report& report) {
  if (!report.has_causes || report.failure) return {};
  std::vector<std::string> remarks;
  if (report.findings.empty()) remarks.push_back(report.verdict.message);
  if (!report.verdict.caveat.empty()) remarks.push_back(report.verdict.caveat);
  if (!report.verdict.next_step.empty()) {
    remarks.push_back(report.verdict.next_step);
  } else if (const std::optional<CriticalPath>& path = report.critical_path) {
    const std::string parts =
        describe_shares(kPathPartNames, report.in_steps ? path->parts_in_steps : path->parts);
    if (!parts.empty()) remarks.push_back("Critical path: " + parts);
  }
  if (std::string classes = describe_classes(report); !classes.empty())
    remarks.push_back(std::move(classes));
  return remarks;
}

}  // namespace warptrace
