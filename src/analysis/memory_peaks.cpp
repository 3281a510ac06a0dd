#include "analysis/memory_peaks.h"

#include <algorithm>
#include <map>
#include <utility>

namespace warptrace {
namespace {

bool is_on_device(const Allocation& allocation) {
  return allocation.kind == MemoryKind::kDevice || allocation.kind == MemoryKind::kManaged;
}

class Ledger {
 public:
  explicit Ledger(const Trace& trace) : trace_(trace), levels_(trace.devices.size()) {
    for (Index process = 0; process < trace.processes.size(); ++process) {
      // When a killed process ended is not known, so its memory stays.
      if (trace.processes[process].ended)
        endings_.emplace(trace.processes[process].last_time, process);
    }
  }

  std::uint64_t level(Index device) const { return levels_[device]; }

  // What a process never freed is freed when it ends.
  void advance_to(Time now) {
    for (; !endings_.empty() && endings_.begin()->first < now; endings_.erase(endings_.begin())) {
      const Index process = endings_.begin()->second;
      auto block = live_.lower_bound({process, 0});
      while (block != live_.end() && block->first.first == process) release(block++);
    }
  }

  // A release is matched by address, so one whose allocation we never saw changes nothing.
  void apply(const Allocation& allocation) {
    const Stream& stream = trace_.streams[allocation.stream];
    const Key key(stream.process, allocation.address);
    if (const auto block = live_.find(key); block != live_.end()) release(block);
    if (allocation.bytes <= 0) return;
    const Block block{static_cast<Index>(stream.device),
                      static_cast<std::uint64_t>(allocation.bytes)};
    live_.emplace(key, block);
    levels_[block.device] += block.bytes;
  }

 private:
  using Key = std::pair<Index, std::uint64_t>;
  struct Block {
    Index device;
    std::uint64_t bytes;
  };

  void release(std::map<Key, Block>::iterator block) {
    levels_[block->second.device] -= block->second.bytes;
    live_.erase(block);
  }

  const Trace& trace_;
  std::vector<std::uint64_t> levels_;
  std::map<Key, Block> live_;
  std::multimap<Time, Index> endings_;
};

}  // namespace

std::vector<std::optional<std::uint64_t>> peak_memory(const Trace& trace, Interval window) {
  std::vector<std::optional<std::uint64_t>> peaks(trace.devices.size());
  Ledger ledger(trace);
  bool is_inside = false;
  const auto enter_window = [&] {
    if (std::exchange(is_inside, true)) return;
    ledger.advance_to(window.start);
    for (Index device = 0; device < peaks.size(); ++device) {
      if (peaks[device]) peaks[device] = ledger.level(device);
    }
  };
  for (const Allocation& allocation : trace.allocations) {
    if (allocation.time >= window.end) break;
    if (!is_on_device(allocation)) continue;
    if (allocation.time >= window.start) enter_window();
    ledger.advance_to(allocation.time);
    ledger.apply(allocation);
    const auto device = static_cast<Index>(trace.streams[allocation.stream].device);
    peaks[device] = std::max(peaks[device].value_or(0), ledger.level(device));
  }
  enter_window();
  return peaks;
}

void follow_memory(const Trace& trace,
                   const std::function<void(Index device, Time time, std::uint64_t bytes)>& tell) {
  Ledger ledger(trace);
  for (const Allocation& allocation : trace.allocations) {
    if (!is_on_device(allocation)) continue;
    ledger.advance_to(allocation.time);
    ledger.apply(allocation);
    const auto device = static_cast<Index>(trace.streams[allocation.stream].device);
    tell(device, allocation.time, ledger.level(device));
  }
}

}  // namespace warptrace
