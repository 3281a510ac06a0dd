#include "analysis/verdict.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "analysis/names.h"
#include "analysis/report.h"
#include "base/text.h"
#include "base/units.h"

namespace warptrace {
namespace {

constexpr std::string_view kIncomplete = "incomplete";
constexpr std::string_view kUnexplained = "unexplained";

constexpr double kMaxModelError = 0.03;

// Over the GPUs, in the steps if there are any.
struct GpuTimes {
  Time spans = 0;
  Time idle = 0;           // without the pauses that a GPU needs between queued operations
  Time resting = 0;        // nor this, in which the program had nothing to do
  Time communicating = 0;  // with no other kernel beside it
  IdleTimes causes{};
  Time divisor = 1;  // for one GPU, and one step if there are any

  explicit GpuTimes(const Report& report) {
    const std::vector<DeviceSummary>& devices = report.judged_work().devices;
    for (const DeviceSummary& device : devices) {
      accumulate(spans, device.recorded_time());
      accumulate(idle, device.idle_time());
      accumulate(communicating, device.unhidden_communication());
      for (std::size_t cause = 0; cause < causes.size(); ++cause)
        accumulate(causes[cause], device.idle[cause]);
    }
    idle -= std::exchange(causes[static_cast<std::size_t>(IdleCause::kGpuScheduling)], 0);
    if (report.rest) {
      Time& host_busy = causes[static_cast<std::size_t>(IdleCause::kHostBusy)];
      resting = std::min({report.rest->length, host_busy, idle});
      host_busy -= resting;
      idle -= resting;
    }
    divisor = std::max<Time>(
        1, static_cast<Time>(report.in_steps ? report.in_steps->device_steps : devices.size()));
  }
};

// "3.10 ms a step (25.0%)", of a time that is summed over the GPUs.
std::string describe_size(const Report& report, const GpuTimes& sums, Time time) {
  return concat(format_duration(time / sums.divisor), report.in_steps ? " a step (" : " (",
                format_share(time, sums.spans), ")");
}

std::string_view remark_on_requests(const Report& report) {
  return report.loop && report.loop->steps.are_requests && !report.rest
             ? " The time between requests is part of that, and is taken as waiting for the next."
             : "";
}

std::string describe_rest(const Report& report, const GpuTimes& sums) {
  if (!report.rest || !is_worth_reporting(sums.resting, sums.spans)) return {};
  return concat("For ", describe_size(report, sums, sums.resting), " the program ",
                report.rest->is_asleep ? "sleeps" : "waits for input", " at ",
                report.rest->where.with_function(),
                ". That is taken as waiting for its next request, and not as lost time.");
}

Verdict list_findings(const Report& report, const GpuTimes& sums) {
  std::vector<std::string> ids;
  Time explained = 0;
  for (const Finding& finding : report.findings) {
    ids.push_back(finding.id);
    accumulate(explained, finding.saving.value_or(0));
  }
  Verdict verdict{"findings", concat(count_of(ids.size(), "finding"), ": ", join(ids, ", "), ".")};
  const auto gpus = static_cast<Time>(report.judged_work().devices.size());
  if (gpus == 0 || !report.critical_path) return verdict;
  const Time rest = (sums.idle / gpus - std::min(explained, sums.idle / gpus)) * gpus;
  if (rest > sums.spans / 4) {
    verdict.caveat = concat("No finding explains the other ", describe_size(report, sums, rest),
                            " in which the GPU is idle.", remark_on_requests(report));
  }
  return verdict;
}

std::string explain_idle_time(const Report& report, const GpuTimes& sums) {
  const std::string start =
      concat("No finding, but the GPU is idle for ", describe_size(report, sums, sums.idle));
  const auto main_cause =
      static_cast<std::size_t>(std::ranges::max_element(sums.causes) - sums.causes.begin());
  if (main_cause == static_cast<std::size_t>(IdleCause::kUnexplained)) {
    return start +
           ", and this trace does not show why. Work may be missing from it, or have "
           "waited for another process.";
  }
  return concat(start, ", most of all as ", kIdleCauseNames[main_cause],
                ". No rule has a fix for that which would save 2%",
                report.loop ? "." : ", and set-up before the first kernel is not judged.",
                remark_on_requests(report));
}

bool knows_all_waiting(const Report& report) {
  return !report.ranks.empty() && std::ranges::none_of(report.warnings, [](const Warning& one) {
    return one.id == kMissingRanks || one.id == kUnmatchedRanks;
  });
}

Verdict explain_no_finding(const Report& report, const GpuTimes& sums, double model_error) {
  if (report.omits_work) {
    return {kUnexplained,
            "No finding: other work ran between the selected work, so its gaps are not idle time."};
  }
  if (!report.has_causes) return {kUnexplained, "Findings were not asked for."};
  if (!report.critical_path) {
    return {kUnexplained,
            "No finding: without the program's calls, a trace does not show what waited for what."};
  }
  // A program that is stopped loses its last moments, but the steps before those are whole.
  if (has_doubtful_data(report.warnings) || (!report.complete && !report.loop)) {
    return {kIncomplete,
            "No finding, but that does not show that all is well: as the warnings say, events are "
            "missing or wrong."};
  }
  if (sums.communicating > sums.spans / 10 && !knows_all_waiting(report)) {
    return {kUnexplained,
            concat("No finding, but for ", describe_size(report, sums, sums.communicating),
                   " the GPU is only inside collectives, which includes waiting for other ranks. "
                   "Open all the ranks' traces together to see which one is late.")};
  }
  if (model_error > kMaxModelError) {
    return {kUnexplained,
            concat("No finding, but that does not show that all is well: the replay that prices "
                   "the causes misses this run by ",
                   std::llround(std::min(100 * model_error, 1e6)), "%.")};
  }
  if (sums.idle > sums.spans / 10) return {kUnexplained, explain_idle_time(report, sums)};
  if (const auto& loop = report.loop;
      loop && loop->steps.work_after - loop->steps.kernels_after > loop->steps.length()) {
    return {
        kUnexplained,
        concat("The steps keep the GPU busy, but the work after them is not judged, and in it no "
               "kernel runs for ",
               format_duration(loop->steps.work_after - loop->steps.kernels_after), ".")};
  }
  return {"healthy",
          concat("Healthy: the GPU is kept busy",
                 sums.resting > sums.spans / 10 ? " whenever there is work" : "",
                 ", and nothing found would save 2% of ", report.loop ? "a step." : "the run.")};
}

// With nothing to save around it, a kernel that takes most of the time is what is left to improve.
std::string point_at_main_kernel(const Report& report, const GpuTimes& sums) {
  const std::vector<KernelTotal>& kernels = report.judged_work().kernels;
  if (!report.has_causes || kernels.empty() || report.failure ||
      std::ranges::any_of(report.findings, [](const Finding& finding) {
        return finding.saving.value_or(0) != 0 || finding.leaked_per_step != 0;
      }))
    return "";
  const KernelTotal& kernel = kernels.front();
  // A collective mostly waits for other ranks, and hangs when ncu replays it alone.
  if (is_communication(kernel.symbol) || kernel.total <= sums.spans / 2) return "";
  const std::string name = kernel.name.substr(0, kernel.name.find('<'));
  const KernelLimits limits = limits_of(kernel.counters).value_or(KernelLimits());
  if (limits.is_far_from_both()) return "";  // that is a finding
  if (limits.is_at_a_limit()) {
    const bool is_memory = limits.bound == Bound::kMemory;
    return concat(
        "Most of the time is inside ", name, ", which runs at ",
        std::llround(is_memory ? limits.memory : limits.compute),
        is_memory
            ? "% of the DRAM bandwidth. It is at the memory limit: it gains most from moving fewer "
              "bytes."
            : "% of the compute limit. It gains most from less arithmetic, or a lower precision.");
  }
  return concat("Most of the time is inside ", name, ". To look into it: ",
                nsight_compute_command(name, report.run ? report.run->command : ""));
}

}  // namespace

std::string describe_lack_of_work(const Report& report) {
  return concat(
      has_doubtful_data(report.warnings) ? "Nothing is known of the GPU's work " : "No GPU work ",
      report.selection.is_everything() ? "in this trace" : describe_selection(report.selection),
      ".",
      report.snapshot && !report.selection.is_everything()
          ? concat(" Times count from the start of the run, of which this file holds ",
                   format_duration(report.snapshot->span.start), " to ",
                   format_duration(report.snapshot->span.end), ".")
          : "");
}

Verdict judge_report(const Report& report, std::optional<double> model_error) {
  const GpuTimes sums(report);
  Verdict verdict;
  if (report.failure) {
    verdict = {"failed", report.failure->message};
  } else if (!report.findings.empty()) {
    verdict = list_findings(report, sums);
  } else if (report.devices.empty()) {
    verdict = {has_doubtful_data(report.warnings) ? kIncomplete : "no-gpu-work",
               describe_lack_of_work(report)};
  } else {
    verdict = explain_no_finding(report, sums, model_error.value_or(0));
  }
  if (const std::string rest = describe_rest(report, sums); !rest.empty() && !report.failure)
    verdict.caveat += (verdict.caveat.empty() ? "" : " ") + rest;
  verdict.model_error = model_error;
  verdict.next_step = point_at_main_kernel(report, sums);
  return verdict;
}

Time length_of_run(const Report& report) {
  Time longest = 0;
  for (const DeviceSummary& device : report.devices)
    longest = std::max(longest, device.recorded_time());
  for (const Telemetry& gpu : report.telemetry) {
    if (report.devices.empty()) longest = std::max(longest, gpu.covered.value_or(0));
  }
  return longest;
}

}  // namespace warptrace
