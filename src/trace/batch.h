#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "trace/records.h"

namespace warptrace {

using SourceId = std::uint64_t;

// Records of one source (a traced process, or the recorder) with every name that they use. It is
// a chunk in decoded form, and the only way into a Trace.
struct Batch {
  SourceId source = 0;
  std::uint32_t sequence = 0;  // counts the source's batches from 0
  bool last = false;           // the source ended in good order

  std::vector<std::string> strings = {""};
  std::vector<Stream> streams;
  std::vector<Thread> threads;
  std::vector<Work> works;

  std::vector<Identity> identities;
  std::vector<Property> properties;
  std::vector<Notice> notices;
  std::vector<DeviceProperties> devices;

  std::vector<Operation> operations;
  std::vector<Operation> untimed;  // they ran, or were queued, but their times are not known
  std::vector<Call> calls;
  std::vector<Range> ranges;
  std::vector<Wait> waits;
  std::vector<EventRecord> event_records;
  std::vector<Allocation> allocations;
  std::vector<Overhead> overheads;
  std::vector<GraphNode> graph_nodes;
  std::vector<Sample> samples;
  std::vector<ProcessSample> process_samples;

  // The state when the batch was closed. Each batch of a source replaces that of the one before.
  // Per stream, the oldest operation that had not finished; its times are that moment.
  std::vector<Operation> running;
  std::vector<Range> open_ranges;

  std::uint64_t unknown_records = 0;  // of kinds from a newer version, skipped while decoding

  std::size_t event_count() const {
    return operations.size() + untimed.size() + calls.size() + ranges.size() + waits.size() +
           event_records.size() + allocations.size() + overheads.size() + graph_nodes.size() +
           samples.size() + process_samples.size();
  }

  // Whether it holds something that matters outside its own time range, such as a device.
  bool describes() const;

  // Empties it and keeps its memory.
  void clear();
};

}  // namespace warptrace
