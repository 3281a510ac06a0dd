#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/device_summary.h"
#include "analysis/timeline/timeline.h"

namespace warptrace {

// One cause of lost time. docs/findings.md explains each id.
struct Finding {
  std::string id;
  std::string message;
  std::string fix;
  std::optional<Time> saving;
  Interval look_at;      // the worst instance, from the trace's origin
  Index device = kNone;  // of that instance, in its trace
};

// What would save under 2% is left out, unless it is the answer to why streams did not overlap.
std::vector<Finding> find_causes(const Trace& trace, const Timeline& timeline,
                                 const std::vector<DeviceSummary>& devices);

// The one that needs only samples.
std::optional<Finding> throttled(const Trace& trace, Interval window,
                                 const std::vector<DeviceSummary>& devices);

// The one finding that needs all ranks together.
// It also puts the list in order.
void add_straggler(const std::vector<DeviceSummary>& devices, Time origin,
                   std::vector<Finding>& findings);

}  // namespace warptrace
