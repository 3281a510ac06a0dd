#include "analysis/findings/finding.h"

#include <algorithm>
#include <utility>

namespace warptrace {

void Evidence::set_gpu(const Trace& trace, Index its_device) {
  const Device& row = trace.devices[its_device];
  device = its_device;
  gpu = row.properties.ordinal;
  gpu_uuid = trace.text(row.properties.uuid);
  host = trace.text(row.host);
}

void sort_by_saving(std::vector<Finding>& findings) {
  // A kernel that takes most of the time should not come after a saving of 2%.
  std::ranges::stable_sort(findings, std::greater{}, [](const Finding& finding) {
    return std::pair(finding.leaked_per_step, finding.saving.value_or(finding.evidence.total / 4));
  });
}

void keep_costliest(std::vector<Finding>& findings, Finding finding) {
  const auto known = std::ranges::find(findings, finding.id, &Finding::id);
  if (known == findings.end()) {
    findings.push_back(std::move(finding));
  } else if (std::pair(finding.leaked_per_step, finding.saving) >
             std::pair(known->leaked_per_step, known->saving)) {
    *known = std::move(finding);
  }
}

}  // namespace warptrace
