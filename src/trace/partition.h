#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "trace/trace.h"

namespace warptrace {

// Splits a trace's events by process. Each part is a Trace that shares the whole's strings,
// processes, devices, streams, threads and works, so indices of those mean the same in all.
//
// It takes 4 bytes an event, and a part takes time and memory for its own events only.
class Partition {
 public:
  // `part_of_process` has the number of each process's part, or kNone to leave the process out.
  Partition(Trace whole, std::span<const Index> part_of_process, std::size_t count);

  std::size_t size() const { return parts_.size(); }
  Trace part(std::size_t number) const;

 private:
  template <class Row>
  using RowIndices = Table<Index>;

  Trace whole_;
  std::vector<EventTables<RowIndices>> parts_;
};

}  // namespace warptrace
