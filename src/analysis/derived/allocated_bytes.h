#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "analysis/intervals.h"
#include "trace/trace.h"

namespace warptrace {

// The device and managed memory that is allocated on each GPU, with a row for each change.
class AllocatedBytes {
 public:
  struct Level {
    Time time = 0;
    std::uint64_t bytes = 0;
    Index stream = 0;  // names the device
  };

  explicit AllocatedBytes(const Trace& trace);

  // In order of time. What was allocated before the window comes first, as a change at its start.
  void for_each_in(Interval window, const std::function<void(const Level&)>& visit) const;

  // For each of the trace's devices; nothing where the trace has no allocations.
  std::vector<std::optional<std::uint64_t>> peaks_in(Interval window) const;

 private:
  const Trace& trace_;
  Table<Level> levels_;
};

}  // namespace warptrace
