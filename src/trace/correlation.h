#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/table.h"
#include "trace/trace.h"

namespace warptrace {

// Finds the call behind a correlation id. It takes 8 bytes a call, and nearly constant time when
// the ids asked for lie close together.
class CallFinder {
 public:
  explicit CallFinder(const TraceDraft& trace);

  // The index of the call, or kNone. Ids wrap around in very long runs, so of several calls it
  // takes the last that began by `time`, or the one around that.
  Index find(Index process, std::uint32_t correlation, Time time);

 private:
  struct Calls {
    Table<std::uint64_t> entries;  // the id in the upper half, the call's index in the lower
    std::size_t last_found = 0;
  };

  const TraceDraft& trace_;
  std::vector<Calls> by_process_;
};

// Sets Operation::call throughout.
void link_operations_to_calls(TraceDraft& trace, CallFinder& finder);

// Gives those without a stack that of their call.
void link_allocations_to_stacks(TraceDraft& trace);

// A call's name says reliably what it waited for. The type numbers in Nsight Systems' exports have
// changed their meaning several times, and are in files that we converted from those.
void classify_waits_by_call(TraceDraft& trace, CallFinder& finder);

}  // namespace warptrace
