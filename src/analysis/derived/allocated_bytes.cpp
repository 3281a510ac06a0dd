#include "analysis/derived/allocated_bytes.h"

#include <algorithm>
#include <map>
#include <utility>

namespace warptrace {
namespace {

class Ledger {
 public:
  Ledger(const Trace& trace, Table<AllocatedBytes::Level>& levels)
      : trace_(trace), levels_(levels), bytes_(trace.devices.size()) {
    for (Index process = 0; process < trace.processes.size(); ++process) {
      // When a killed process ended is not known, so its memory stays.
      if (trace.processes[process].ended)
        exits_.emplace(trace.processes[process].last_time, process);
    }
  }

  // What a process never freed is freed when it exits.
  void advance_to(Time now) {
    for (; !exits_.empty() && exits_.begin()->first < now; exits_.erase(exits_.begin())) {
      const auto [time, process] = *exits_.begin();
      std::map<Index, Index> stream_by_device;
      for (auto block = live_.lower_bound({process, 0});
           block != live_.end() && block->first.first == process;) {
        stream_by_device[device_of(block->second.stream)] = block->second.stream;
        release(block++);
      }
      for (const auto& [device, stream] : stream_by_device) note(time, stream);
    }
  }

  // A release is matched by address, so one whose allocation we never saw changes nothing.
  void apply(const Allocation& allocation) {
    const Key key(trace_.process_of(allocation), allocation.address);
    if (const auto block = live_.find(key); block != live_.end()) {
      const Index stream = block->second.stream;
      release(block);
      if (device_of(stream) != device_of(allocation.stream)) note(allocation.time, stream);
    }
    if (allocation.bytes > 0) {
      const auto bytes = static_cast<std::uint64_t>(allocation.bytes);
      live_.emplace(key, Block{allocation.stream, bytes});
      bytes_[device_of(allocation.stream)] += bytes;
    }
    note(allocation.time, allocation.stream);
  }

 private:
  using Key = std::pair<Index, std::uint64_t>;  // process and address
  struct Block {
    Index stream;
    std::uint64_t bytes;
  };

  Index device_of(Index stream) const { return static_cast<Index>(trace_.streams[stream].device); }

  void note(Time time, Index stream) {
    levels_.push_back({time, bytes_[device_of(stream)], stream});
  }

  void release(std::map<Key, Block>::iterator block) {
    bytes_[device_of(block->second.stream)] -= block->second.bytes;
    live_.erase(block);
  }

  const Trace& trace_;
  Table<AllocatedBytes::Level>& levels_;
  std::vector<std::uint64_t> bytes_;  // by device
  std::map<Key, Block> live_;
  std::multimap<Time, Index> exits_;
};

}  // namespace

AllocatedBytes::AllocatedBytes(const Trace& trace) : trace_(trace) {
  Ledger ledger(trace, levels_);
  for (const Allocation& allocation : trace.allocations) {
    if (allocation.kind != MemoryKind::kDevice && allocation.kind != MemoryKind::kManaged) continue;
    ledger.advance_to(allocation.time);
    ledger.apply(allocation);
  }
  Time end = -kForever;
  for (const Process& process : trace.processes) {
    if (process.identity.role == Role::kProgram) end = std::max(end, process.last_time);
  }
  ledger.advance_to(end);
}

void AllocatedBytes::for_each_in(Interval window,
                                 const std::function<void(const Level&)>& visit) const {
  const Level* level = levels_.begin();
  std::map<std::int32_t, Level> before;  // by device
  for (; level != levels_.end() && level->time < window.start; ++level)
    before[trace_.streams[level->stream].device] = {window.start, level->bytes, level->stream};
  for (const auto& [device, carried] : before) visit(carried);
  for (; level != levels_.end() && level->time < window.end; ++level) visit(*level);
}

std::vector<std::optional<std::uint64_t>> AllocatedBytes::peaks_in(Interval window) const {
  std::vector<std::optional<std::uint64_t>> peaks(trace_.devices.size());
  for_each_in(window, [&](const Level& level) {
    auto& peak = peaks[static_cast<Index>(trace_.streams[level.stream].device)];
    peak = std::max(peak.value_or(0), level.bytes);
  });
  return peaks;
}

}  // namespace warptrace
