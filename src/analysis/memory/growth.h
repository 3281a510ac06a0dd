#pragma once

#include <cstdint>
#include <vector>

#include "analysis/memory/holdings.h"
#include "analysis/steps/steps.h"

namespace warptrace {

// A stack whose live bytes rise with the steps, and still do at the end. Its bytes are those that
// it has gained.
struct Grower : Holding {
  enum class Way : std::uint8_t {
    kKeepsBlocks,
    kReplacesABlock,  // with a larger one
    kKeysAndValues,   // likewise, but beside others of its size, as a model's cache does
  };

  Index device = 0;
  std::uint64_t bytes_per_step = 0;
  Way way = Way::kKeepsBlocks;
  Interval time;                // in which it grew
  bool is_freed_later = false;  // most of it, before the program ends
};

// In a closed pool, the line that makes it grow is not the one that keeps the memory, so the pool
// is one grower without a stack.
struct MemoryGrowth {
  MemoryGrowth(const Trace& trace, const MemoryBlocks& blocks, const CallSites& sites,
               const Steps& steps);

  bool is_measured = false;  // there were enough steps
  std::vector<Grower> growers;
};

}  // namespace warptrace
