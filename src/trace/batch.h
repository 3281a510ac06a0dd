#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/interval.h"
#include "trace/schema.h"

namespace warptrace {

using SourceId = std::uint64_t;

template <class Row>
using Vector = std::vector<Row>;

// Records of one source (a traced process, or the recorder) with every name that they use. It is
// a chunk in decoded form, and the only way into a Trace.
struct Batch : BatchTables<Vector> {
  SourceId source = 0;
  std::uint32_t sequence = 0;  // counts the source's batches from 0
  bool last = false;           // the source ended in good order
  // A keyframe repeats what lasts of the batches up to the one with its sequence number, so it
  // counts only where those are left out. All events after this time are in later batches.
  std::optional<Time> keyframe_time;

  std::vector<std::string> strings = {""};
  std::uint64_t unknown_records = 0;  // of kinds from a newer version, skipped while decoding

  std::size_t event_count() const;
  // What its rows take in a Trace.
  std::size_t bytes() const;
  // Of the events that have times. It starts after its end if there are none.
  Interval time_span() const;

  // Whether it holds something that matters outside its own time range, such as a device.
  bool describes() const;

  void add_property(std::string_view key, std::string_view value);

  // Empties it and keeps its memory.
  void clear();
};

}  // namespace warptrace
