#include "report/findings_text.h"

#include "base/text.h"
#include "base/units.h"

namespace warptrace {
namespace {

using Tone = Page::Tone;

std::string describe_saving(const Finding& finding, Time span) {
  if (!finding.saving) return "saving unknown";
  if (*finding.saving == 0) return "nothing to save";
  return concat("saves about ", format_duration(*finding.saving), " (",
                format_share(std::min(*finding.saving, span), span), ")");
}

// By its plain identifier, which is what ncu matches by default.
void point_at_dominant_kernel(Page& page, const Report& report, Time all_spans) {
  if (report.kernels.empty() || report.kernels.front().total <= all_spans / 2) return;
  const KernelTotal& kernel = report.kernels.front();
  const std::string name = kernel.name.substr(0, kernel.name.find('<'));
  page.wrap(concat("Most of the time is inside ", name,
                   ". To look into it: ncu --set full -c 1 -k ", shell_join({name}), " ",
                   report.run && report.run->command != "warptrace selftest" ? report.run->command
                                                                             : "PROGRAM"),
            2);
}

}  // namespace

void write_findings(Page& page, const Report& report, std::size_t most) {
  if (report.devices.empty()) return;
  Time longest_span = 0;
  Time all_spans = 0;
  Time busy = 0;
  for (const DeviceSummary& device : report.devices) {
    longest_span = std::max(longest_span, duration(device.span));
    accumulate(all_spans, duration(device.span));
    accumulate(busy, device.busy);
  }

  page.gap();
  for (std::size_t index = 0; index < std::min(most, report.findings.size()); ++index) {
    const Finding& finding = report.findings[index];
    page.put(finding.id, Tone::kWarning)
        .put(": " + describe_saving(finding, longest_span), Tone::kStrong);
    page.put("  worst at " + format_duration(finding.look_at.start), Tone::kFaint).end_line();
    page.put("  ").wrap(finding.message, 2);
    page.put("  fix: ", Tone::kAccent).wrap(finding.fix, 7);
  }
  if (report.findings.size() > most) {
    page.put(concat("and ", count_of(report.findings.size() - most, "smaller finding")),
             Tone::kFaint)
        .end_line();
  }
  if (report.findings.empty()) {
    page.wrap(busy >= all_spans / 10 * 8
                  ? "Healthy: the GPU is kept busy, and nothing found would save 2% of the run."
                  : "No finding: the idle time is set-up, or this trace does not show its cause.",
              0);
  }
  if (report.findings.empty() || report.findings.front().saving.value_or(0) == 0)
    point_at_dominant_kernel(page, report, all_spans);
}

}  // namespace warptrace
