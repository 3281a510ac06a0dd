#include "analysis/derived/gaps.h"

#include <set>

#include "analysis/derived/dependencies.h"

namespace warptrace {

GapFinder::GapFinder(const Trace& trace) : trace_(trace) {
  for (const Device& device : trace.devices) gpus_.push_back({device.busy_until});
  if (trace.pauses.empty()) return;
  std::vector<std::set<Index>> devices_of(trace.processes.size());
  for (const Stream& stream : trace.streams)
    devices_of[stream.process].insert(static_cast<Index>(stream.device));
  for (const Pause& pause : trace.pauses) {
    for (const Index device : devices_of[trace.process_of(pause)])
      gpus_[device].pauses.push_back({pause.start, pause.end});
  }
}

Time GapFinder::end_of_pauses(Gpu& gpu, const Operation& next) const {
  for (; gpu.begun < gpu.pauses.size() && gpu.pauses[gpu.begun].start < next.start; ++gpu.begun)
    gpu.paused_until = std::max(gpu.paused_until, gpu.pauses[gpu.begun].end);
  const std::size_t passed = gpu.passed;
  while (gpu.passed < gpu.pauses.size() && gpu.pauses[gpu.passed].end <= issue_time(trace_, next))
    ++gpu.passed;
  const bool was_queued = next.start - submit_time(trace_, next) > kLongestOwnPause;
  return gpu.passed > passed && was_queued ? next.start : gpu.paused_until;
}

}  // namespace warptrace
