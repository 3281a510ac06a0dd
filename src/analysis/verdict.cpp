#include "analysis/verdict.h"

#include <algorithm>

#include "analysis/names.h"
#include "analysis/report.h"
#include "base/text.h"
#include "base/units.h"

namespace warptrace {
namespace {

constexpr std::string_view kIncomplete = "incomplete";
constexpr std::string_view kUnexplained = "unexplained";

struct DeviceSums {
  Time spans = 0;
  Time busy = 0;
  Time unexplained = 0;

  explicit DeviceSums(const Report& report) {
    for (const DeviceSummary& device : report.devices) {
      accumulate(spans, duration(device.span));
      accumulate(busy, device.busy);
      accumulate(unexplained, device.idle[static_cast<std::size_t>(IdleCause::kUnexplained)]);
    }
  }
};

Verdict list_findings(const std::vector<Finding>& findings) {
  std::vector<std::string> ids;
  for (const Finding& finding : findings) ids.push_back(finding.id);
  return {"findings", concat(count_of(ids.size(), "finding"), ": ", join(ids, ", "), ".")};
}

Verdict explain_no_finding(const Report& report, const DeviceSums& sums) {
  if (report.omits_work) {
    return {kUnexplained,
            "No finding: other work ran between the selected work, so its gaps are not idle time."};
  }
  if (!report.has_causes) return {kUnexplained, "Findings were not asked for."};
  if (!report.critical_path) {
    return {kUnexplained,
            "No finding: without the program's calls, a trace does not show what waited for what."};
  }
  if (has_doubtful_data(report.warnings)) {
    return {kIncomplete,
            "No finding, but that does not show that all is well: as the warnings say, events are "
            "missing or wrong."};
  }
  Time communicating = 0;
  for (const KernelTotal& kernel : report.kernels)
    accumulate(communicating, is_communication(kernel.name) ? kernel.total : 0);
  if (communicating > sums.spans / 2) {
    return {kUnexplained,
            "No finding: most of the time is inside collectives, which includes waiting for other "
            "ranks. Open all the ranks' traces together to see which one is late."};
  }
  if (sums.busy >= sums.spans / 10 * 8)
    return {"healthy",
            "Healthy: the GPU is kept busy, and nothing found would save 2% of the run."};
  if (sums.unexplained > (sums.spans - sums.busy) / 2) {
    return {kUnexplained,
            "No finding: this trace does not show why the GPU was idle. Work may be missing from "
            "it, or have waited for another process."};
  }
  return {kUnexplained,
          "No finding: the idle time is set-up, or spread over causes that each save under 2%."};
}

// With nothing to save around it, a kernel that takes most of the time is what is left to improve.
std::string point_at_main_kernel(const Report& report, const DeviceSums& sums) {
  if (!report.has_causes || report.kernels.empty() ||
      (!report.findings.empty() && report.findings.front().saving.value_or(0) != 0))
    return "";
  const KernelTotal& kernel = report.kernels.front();
  // A collective mostly waits for other ranks, and hangs when ncu replays it alone.
  if (is_communication(kernel.symbol) || kernel.total <= sums.spans / 2) return "";
  // Its plain identifier is what ncu matches by default.
  const std::string name = kernel.name.substr(0, kernel.name.find('<'));
  const bool has_command = report.run && report.run->command != "warptrace selftest";
  return concat("Most of the time is inside ", name, ". To look into it: ncu --set full -c 1 -k ",
                shell_join({name}), " ", has_command ? report.run->command : "PROGRAM");
}

}  // namespace

std::string describe_lack_of_work(const Report& report) {
  return concat(
      has_doubtful_data(report.warnings) ? "Nothing is known of the GPU's work " : "No GPU work ",
      report.selection.is_everything() ? "in this trace" : describe_selection(report.selection),
      ".");
}

Verdict judge_report(const Report& report) {
  const DeviceSums sums(report);
  Verdict verdict;
  if (!report.findings.empty()) {
    verdict = list_findings(report.findings);
  } else if (report.devices.empty()) {
    verdict = {has_doubtful_data(report.warnings) ? kIncomplete : "no-gpu-work",
               describe_lack_of_work(report)};
  } else {
    verdict = explain_no_finding(report, sums);
  }
  verdict.next_step = point_at_main_kernel(report, sums);
  return verdict;
}

Time length_of_run(const Report& report) {
  Time longest = 0;
  for (const DeviceSummary& device : report.devices)
    longest = std::max(longest, duration(device.span));
  for (const Telemetry& gpu : report.telemetry) {
    if (report.devices.empty()) longest = std::max(longest, gpu.covered.value_or(0));
  }
  return longest;
}

}  // namespace warptrace
