#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/shared_rows.h"
#include "base/table.h"
#include "trace/batch.h"

namespace warptrace {

// The values of a source's Property rows.
struct PropertyMap {
  std::map<std::string, std::string, std::less<>> properties;

  // "" if it is not there.
  std::string_view property(std::string_view key) const {
    const auto found = properties.find(key);
    return found == properties.end() ? std::string_view() : found->second;
  }
};

// A source of records: a traced process, or the recorder that ran it.
struct Process : PropertyMap {
  SourceId source = 0;
  Identity identity;
  bool ended = false;          // false if its last chunk is missing
  bool runs_on = false;        // it is missing since this is a snapshot
  Time last_time = -kForever;  // the latest moment that its records speak of
  // A selection has left out work from between its operations, so their gaps were not really idle.
  bool omits_work = false;
};

// One GPU, however many processes used it and whatever they numbered it.
struct Device {
  DeviceProperties properties;
  StringId host = 0;
  std::int32_t owner = 0;  // tells apart those that have one number and no UUID
  // The end of its work that came before the trace's, if that is known: the first gap starts there.
  Time busy_until = -kForever;
};

// What reading could not recover.
struct Damage {
  bool cut = false;
  std::uint64_t damaged_chunks = 0;
  std::uint64_t missing_chunks = 0;   // by the sequence numbers; includes most damaged ones
  std::uint64_t unknown_records = 0;  // of kinds that only a newer version knows
  std::uint64_t untimed_host_events = 0;
};

// The content of a Trace and of its draft, which differ only in their containers.
template <template <class> class Events, template <class> class List>
struct TraceTables : EventTables<Events> {
  List<std::string> strings{std::vector<std::string>{""}};
  List<Process> processes;
  List<Device> devices;
  List<Stream> streams;  // each has a device, if only one with the ordinal kUnknown
  List<Thread> threads;
  List<Work> works;
  List<CallFrame> frames{
      std::vector<CallFrame>(1)};  // the first is no frame; each comes after its caller
  List<Notice> notices;
  Events<Operation> running;  // unfinished when their process's recording stopped short

  Time origin = 0;          // what the user calls time 0
  bool is_excerpt = false;  // it is read from an exported selection
  // Events outside these are there only as far as they explain those inside.
  Interval traced = kAllTime;  // what its file holds, which in a snapshot is not the whole run
  Interval loaded = kAllTime;  // what was read of that
  Damage damage;

  bool lacks_start() const { return is_excerpt || overlap(traced, loaded).start != -kForever; }
  bool lacks_end() const { return is_excerpt || loaded.end != kForever; }

  std::string_view text(StringId id) const { return strings[id]; }
  const Work& work_of(const Operation& operation) const { return works[operation.work]; }
  bool has_stacks() const { return frames.size() > 1; }
  Index device_of(const auto& on_a_stream) const {
    return static_cast<Index>(streams[on_a_stream.stream].device);
  }
  // The SMs that it could use, which in a green context are not all of the GPU's. 0 if unknown.
  std::uint32_t multiprocessors_for(const Operation& kernel) const {
    const std::uint32_t own = streams[kernel.stream].multiprocessors;
    return own != 0 ? own : devices[device_of(kernel)].properties.multiprocessors;
  }

  // Of any event.
  template <class Row>
  Index process_of(const Row& row) const {
    if constexpr (requires { row.thread; }) {
      return threads[row.thread].process;
    } else {
      return streams[row.stream].process;
    }
  }
};

// Everything known about a run, whatever it was read from. Analyses see nothing else. Its rows
// cannot change, so a copy is cheap and any threads may read it.
//
// Events are in the order that schema.h gives, and every time in them is usable: start <= end, and
// within +-kForever.
struct Trace : TraceTables<SharedRows, SharedRows> {};

// Its processes, devices, streams, threads and frames.
Trace without_events(Trace trace);

// Null unless warptrace made the trace.
inline const Process* recorder_of(const Trace& trace) {
  for (const Process& process : trace.processes)
    if (process.identity.role == Role::kRecorder) return &process;
  return nullptr;
}

// A trace while TraceBuilder fills, sorts and repairs it.
struct TraceDraft : TraceTables<Table, Vector> {
  void add_notice(std::string id, std::string message, std::uint64_t count);
  Trace freeze() &&;
};

}  // namespace warptrace
