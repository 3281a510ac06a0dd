#pragma once

#include <cstdint>
#include <map>
#include <unordered_map>
#include <vector>

#include "trace/batch_builder.h"

namespace warptrace {

// The blocks and tensors that a source holds, as its batches go by. A reader that starts from
// these rows finds the same owners and amounts as one that has read all.
class LiveMemory {
 public:
  // Takes the rows that are earlier than `time`.
  void add(const Batch& batch, Time time = kForever);

  void append_to(BatchBuilder& to) const;
  // The rows that lead from `earlier` to this, from `time` on.
  void append_changes_since(const LiveMemory& earlier, Time time, BatchBuilder& to) const;

 private:
  void add_blocks(const Batch& batch, Time time);
  void add_tensors(const Batch& batch, Time time);
  void forget_old_releases();

  BatchBuilder places_{0};  // only its streams and threads
  // The latest row of each address. Threads' records overtake each other, so a release stays a
  // while.
  std::unordered_map<std::uint64_t, Allocation> blocks_;
  std::size_t blocks_after_forgetting_ = 0;
  Time newest_block_ = -kForever;
  // With their releases, since the last tensor: PyTorch's totals do not yet tell that it emptied
  // its cache.
  std::vector<std::pair<Allocation, Allocation>> released_since_tensors_;
  std::unordered_map<std::uint64_t, TensorAllocation> tensors_;  // likewise
  std::size_t tensors_after_forgetting_ = 0;
  std::map<Index, AllocatorTotals> totals_;  // by stream, just after its last tensor
};

}  // namespace warptrace
