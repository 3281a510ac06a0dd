#include "analysis/findings/findings.h"
#include "analysis/ranks.h"
#include "base/text.h"
#include "base/units.h"

namespace warptrace {
namespace {

std::optional<Finding> find_straggler(const std::vector<DeviceSummary>& devices, Time origin) {
  const std::optional<SlowestRank> slowest = find_slowest_rank(devices);
  if (!slowest) return std::nullopt;
  const DeviceSummary& device = devices[slowest->device];
  // The others can have waited for it only in their own exposed communication.
  Time waited = 0;
  for (const DeviceSummary& other : devices) {
    waited = std::max(waited, other.communication - other.hidden_communication);
  }
  const Time saving = std::min(slowest->own_time - slowest->median_own_time, waited);
  if (saving <= 0 || saving < duration(device.span) / 50) return std::nullopt;
  return Finding{
      .id = "straggler",
      .message =
          concat("Rank ", device.rank.value_or(0), " needs ", format_duration(slowest->own_time),
                 " outside communication where the median rank needs ",
                 format_duration(slowest->median_own_time), ", and the others wait for it."),
      .fix =
          "Compare it with another rank (warptrace diff), then even out the work or check that "
          "machine.",
      .saving = saving,
      .look_at = {device.span.start - origin, device.span.end - origin},
      .device = device.device};
}

}  // namespace

void add_straggler(const std::vector<DeviceSummary>& devices, Time origin,
                   std::vector<Finding>& findings) {
  if (std::optional<Finding> straggler = find_straggler(devices, origin))
    findings.push_back(*std::move(straggler));
  std::ranges::stable_sort(findings, std::greater{}, &Finding::saving);
}

}  // namespace warptrace
