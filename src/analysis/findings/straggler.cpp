#include <algorithm>

#include "analysis/findings/findings.h"
#include "analysis/ranks.h"
#include "base/text.h"
#include "base/units.h"

namespace warptrace {

std::optional<Finding> straggler(const std::vector<DeviceSummary>& devices, Time origin) {
  const std::optional<SlowestRank> slowest = find_slowest_rank(devices);
  if (!slowest) return std::nullopt;
  const DeviceSummary& device = devices[slowest->device];
  // The others can have waited for it only in their own exposed communication.
  Time waited = 0;
  for (const DeviceSummary& other : devices)
    waited = std::max(waited, other.communication - other.hidden_communication);
  const Time excess = slowest->own_time - slowest->median_own_time;
  const Time saving = std::min(excess, waited);
  if (saving <= 0 || !is_worth_reporting(saving, duration(device.span))) return std::nullopt;
  return Finding{
      .id = std::string(kStraggler),
      .message =
          concat("Rank ", device.rank.value_or(0), " needs ", format_duration(slowest->own_time),
                 " outside communication where the median rank needs ",
                 format_duration(slowest->median_own_time), ", and the others wait for it."),
      .fix =
          "Compare it with another rank (warptrace diff), then even out the work or check that "
          "machine.",
      .saving = saving,
      .evidence = {.count = 1,
                   .total = excess,
                   .worst = {device.span.start - origin, device.span.end - origin},
                   .file = device.file,
                   .host = device.host,
                   .rank = device.rank,
                   .device = device.device,
                   .gpu = device.properties.ordinal,
                   .gpu_uuid = device.uuid}};
}

}  // namespace warptrace
