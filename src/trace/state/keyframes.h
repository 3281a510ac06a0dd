#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "trace/chunk.h"
#include "trace/state/live_memory.h"
#include "trace/state/source_facts.h"

namespace warptrace {

// Follows the batches that go into a file, and now and then sums up what lasts of them, so that
// a reader need not start at the beginning.
class KeyframeMaker {
 public:
  void add(const Batch& batch);

  // Whether enough has gone by that keyframes add only a few percent to it.
  bool is_due() const;
  // A chunk for each source that still lives, in the order in which they came.
  std::vector<std::string> make();

  // All that has been added lies before this.
  Time last_time() const { return last_time_; }

 private:
  struct Source {
    std::uint64_t arrival = 0;
    std::uint32_t sequence = 0;
    SourceFacts facts;
    LiveMemory memory;
    Batch unfinished;  // the state tables of its last batch
  };

  void forget_the_dead(const Batch& batch);

  std::map<SourceId, Source> sources_;
  std::uint64_t arrivals_ = 0;
  Time last_time_ = 0;
  std::uint64_t rows_since_ = 0;
  std::uint64_t rows_in_last_ = 0;
  ChunkEncoder encoder_;
};

}  // namespace warptrace
