#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/table.h"
#include "trace/records.h"

namespace warptrace {

// The values of a source's Property rows.
struct Described {
  std::map<std::string, std::string, std::less<>> properties;

  // "" if it is not there.
  std::string_view property(std::string_view key) const {
    const auto found = properties.find(key);
    return found == properties.end() ? std::string_view() : found->second;
  }
};

// A source of records: a traced process, or the recorder that ran it.
struct Process : Described {
  Identity identity;
  bool ended = false;          // false if its last chunk is missing
  Time last_time = -kForever;  // the latest moment that its records speak of
};

// One GPU, however many processes used it and whatever they numbered it.
struct Device {
  DeviceProperties properties;
  StringId host = 0;
};

// What reading could not recover.
struct Damage {
  bool cut = false;
  std::uint64_t damaged_chunks = 0;
  std::uint64_t missing_chunks = 0;   // by the sequence numbers; includes most damaged ones
  std::uint64_t unknown_records = 0;  // of kinds that only a newer version knows
  std::uint64_t untimed_host_events = 0;
};

// Everything known about a run, whatever it was read from. Analyses see nothing else.
// Tables of events are sorted by start, and every time in them is usable: start <= end, and
// within +-kForever.
struct Trace {
  std::vector<std::string> strings = {""};
  std::vector<Process> processes;
  std::vector<Device> devices;
  std::vector<Stream> streams;  // each has a device, if only one with the ordinal kUnknown
  std::vector<Thread> threads;
  std::vector<Work> works;

  Table<Operation> operations;
  Table<Call> calls;
  Table<Range> ranges;
  Table<Wait> waits;
  Table<EventRecord> event_records;  // in no particular order
  Table<Allocation> allocations;
  Table<Overhead> overheads;
  Table<GraphNode> graph_nodes;
  Table<Sample> samples;                 // in the order read
  Table<ProcessSample> process_samples;  // likewise

  Table<Operation> untimed;  // in no figure
  Table<Operation> running;  // unfinished when their process's recording stopped short

  Time origin = 0;          // what the user calls time 0
  bool is_excerpt = false;  // events far from the times that were asked for have been left out
  std::vector<Notice> notices;
  Damage damage;

  void add_notice(std::string id, std::string message, std::uint64_t count) {
    const auto first = static_cast<StringId>(strings.size());
    strings.push_back(std::move(id));
    strings.push_back(std::move(message));
    notices.push_back({.count = count, .id = first, .message = first + 1});
  }

  std::string_view text(StringId id) const { return strings[id]; }
  const Work& work_of(const Operation& operation) const { return works[operation.work]; }
  Index device_of(const Operation& operation) const {
    return static_cast<Index>(streams[operation.stream].device);
  }
  // The SMs that it could use, which in a green context are not all of the GPU's. 0 if unknown.
  std::uint32_t multiprocessors_for(const Operation& kernel) const {
    const std::uint32_t own = streams[kernel.stream].multiprocessors;
    return own != 0 ? own : devices[device_of(kernel)].properties.multiprocessors;
  }
  Index process_of(const Operation& operation) const { return streams[operation.stream].process; }
  Index process_of(const Call& call) const { return threads[call.thread].process; }
};

}  // namespace warptrace
