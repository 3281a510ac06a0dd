#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analysis/memory/memory_blocks.h"
#include "analysis/stacks/call_sites.h"

namespace warptrace {

// The blocks that one stack of one process holds at some moment.
struct Holding {
  // A model's layers also pile up blocks from one stack, so being many does not make them a leak.
  enum class Pile : std::uint8_t {
    kNoPile,
    kMany,     // more of one size than a model could have layers
    kByPasses  // from many passes through the program's own loop
  };

  Index process = 0;
  MemorySource source = MemorySource::kCuda;
  StackId stack = 0;
  std::uint64_t bytes = 0;
  std::uint64_t blocks = 0;

  // Set by judge_holdings() only.
  Pile pile = Pile::kNoPile;
  std::uint64_t passes = 0;
  StackId in_loop = 0;  // as LoopPasses::in_loop()
  bool is_for_autograd = false;
  bool has_backward_pass = false;  // one ran for that line of the loop, at any time

  bool awaits_backward() const { return is_for_autograd && !has_backward_pass; }
};

// `blocks` are in order of their start. Segments are left out.
std::vector<Holding> holdings_of(const Trace& trace, const std::vector<MemoryBlock>& blocks);
std::vector<Holding> judge_holdings(const Trace& trace, const CallSites& sites,
                                    const std::vector<MemoryBlock>& blocks);

std::uint64_t bytes_in(const std::vector<Holding>& holdings);

// Their lines, the one with the most bytes first.
std::vector<LineShare> lines_holding(const CallSites& sites, const std::vector<Holding>& holdings);

struct OwnersPart {
  std::string name;  // a package's function, or else an operator
  std::uint64_t bytes = 0;
};

// One line may stand for a whole model or trainer. These are its largest parts, if it has several
// and most of the memory.
std::vector<OwnersPart> parts_of_largest(const Trace& trace, const CallSites& sites,
                                         const std::vector<Holding>& holdings);

}  // namespace warptrace
