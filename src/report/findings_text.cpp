#include "report/findings_text.h"

#include "base/text.h"
#include "base/units.h"
#include "report/wording.h"

namespace warptrace {

void write_findings(Page& page, const Report& report, std::size_t most) {
  if (!report.has_causes && report.findings.empty()) return;
  page.gap();
  for (std::size_t index = 0; index < std::min(most, report.findings.size()); ++index) {
    const Finding& finding = report.findings[index];
    page.put(finding.id, Tone::kWarning)
        .put(": " + describe_saving(report, finding), Tone::kStrong);
    page.put("  worst at " + format_duration(finding.evidence.worst.start), Tone::kFaint)
        .end_line();
    page.put("  ").wrap(finding.full_message(), 2);
    page.put("  fix: ", Tone::kAccent).wrap(finding.fix, 7);
  }
  if (report.findings.size() > most) {
    page.put(concat("and ", count_of(report.findings.size() - most, "smaller finding")),
             Tone::kFaint)
        .end_line();
  }
  for (const std::string& remark : conclusions(report)) page.wrap(remark, 2);
}

}  // namespace warptrace
