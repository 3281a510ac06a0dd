#pragma once

#include <algorithm>
#include <vector>

#include "trace/trace.h"

namespace warptrace {

// Follows the operations in order, and tells which time before each was idle. Where a pause in the
// recording falls into a gap, nothing is known of the GPU up to the pause's end.
class GapFinder {
 public:
  struct Gap {
    Interval unrecorded;
    Interval idle;  // it follows the first; either may be empty
  };

  explicit GapFinder(const Trace& trace) : trace_(trace), paused_until_(trace.devices.size(), -kForever) {
    for (const Device& device : trace.devices) busy_until_.push_back(device.busy_until);
    if (trace.pauses.empty()) return;
    devices_of_.resize(trace.processes.size());
    for (const Stream& stream : trace.streams) {
      std::vector<Index>& own = devices_of_[stream.process];
      if (std::ranges::count(own, static_cast<Index>(stream.device)) == 0)
        own.push_back(static_cast<Index>(stream.device));
    }
  }

  Gap before(const Operation& operation) {
    for (; next_pause_ < trace_.pauses.size() && trace_.pauses[next_pause_].start < operation.start; ++next_pause_) {
      const Pause& pause = trace_.pauses[next_pause_];
      for (const Index device : devices_of_[trace_.process_of(pause)])
        paused_until_[device] = std::max(paused_until_[device], pause.end);
    }
    const Index device = trace_.device_of(operation);
    const Time until = busy_until_[device];
    busy_until_[device] = std::max(until, operation.end);
    if (until == -kForever || until >= operation.start) return {};
    const Time resumed = std::clamp(paused_until_[device], until, operation.start);
    return {{until, resumed}, {resumed, operation.start}};
  }

 private:
  const Trace& trace_;
  std::vector<Time> busy_until_;  // by device
  std::vector<Time> paused_until_;
  std::vector<std::vector<Index>> devices_of_;  // by process
  std::size_t next_pause_ = 0;
};

// Calls visit(gap, index of the operation that ends it) for each idle gap in a GPU's work.
void for_each_gap(const Trace& trace, const auto& visit) {
  GapFinder gaps(trace);
  for (Index index = 0; index < trace.operations.size(); ++index) {
    if (const Interval idle = gaps.before(trace.operations[index]).idle; idle.start < idle.end)
      visit(idle, index);
  }
}

}  // namespace warptrace
