#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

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

  std::vector<std::string> strings = {""};
  std::uint64_t unknown_records = 0;  // of kinds from a newer version, skipped while decoding

  std::size_t event_count() const;

  // Whether it holds something that matters outside its own time range, such as a device.
  bool describes() const;

  // Empties it and keeps its memory.
  void clear();
};

}  // namespace warptrace
