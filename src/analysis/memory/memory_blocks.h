#pragma once

#include <cstdint>
#include <vector>

#include "analysis/program_traits.h"
#include "analysis/stacks/call_sites.h"
#include "base/lazy.h"
#include "base/table.h"
#include "trace/trace.h"

namespace warptrace {

enum class MemorySource : std::uint8_t {
  kTensors,  // PyTorch's allocator
  kCuda,     // device or managed memory, straight from CUDA
  kSegment,  // the same, but taken by that allocator to cut tensors from
  kPinned,
};

struct MemoryBlock {
  Time start = 0;
  Time end = kForever;  // if neither a release nor its process's exit is known
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  Index stream = 0;  // names the process and the device
  StackId stack = 0;
  MemorySource source = MemorySource::kCuda;
  bool is_for_autograd = false;
  bool is_from_cuda_pool = false;
  bool is_only_a_total = false;  // Kineto knows nothing of CUDA's blocks, and its total stands in
};

// Tensors' times are too coarse to tell what was live at a peak, so their rows are counted too.
struct MemoryMoment {
  Time time = 0;
  std::size_t tensor_rows = 0;  // that have happened
};

// Every allocation, joined to its release. A release is matched by address, so one whose allocation
// was never seen changes nothing.
class MemoryBlocks {
 public:
  // Of one of CUDA's blocks.
  struct Change {
    Time time = 0;
    std::uint64_t pool_bytes = 0;  // as Allocation's
    Index block = 0;
    bool is_release = false;
  };

  // Indices of what is about one GPU, so that a question about it reads nothing of the others'.
  struct GpuRows {
    std::vector<Index> tensors;  // without the releases
    std::vector<Index> cuda_blocks;
    std::vector<Index> pool_changes;  // those of cuda_changes() that tell a pool's size
    std::vector<Index> samples;
    std::vector<Index> process_samples;
  };

  MemoryBlocks(const Trace& trace, const ProgramTraits& traits, const CallSites& sites);

  const Table<MemoryBlock>& cuda_blocks() const { return cuda_blocks_; }  // by their start
  const Table<Change>& cuda_changes() const { return cuda_changes_; }     // without those at exit

  const GpuRows& rows_of(Index device) const { return by_device_.get(*this).rows[device]; }

  // Of a row of tensor_allocations that is no release.
  MemoryBlock tensor(Index row) const;

  void for_each(const auto& visit) const {
    for (Index row = 0; row < release_of_.size(); ++row) {
      if (trace_.tensor_allocations[row].bytes > 0) visit(tensor(row));
    }
    for (const MemoryBlock& block : cuda_blocks_) visit(block);
  }

  // Those on a GPU, by their start.
  std::vector<MemoryBlock> held_at(Index device, MemoryMoment moment) const;

  // When its memory went back. That of a killed process stays, since its end is not known.
  Time exit_of(Index process) const {
    return trace_.processes[process].ended ? trace_.processes[process].last_time : kForever;
  }

  bool has_tensors(Index process) const { return has_tensors_[process]; }
  // Whether it is in use, as far as can be seen. Beside tensors, the rest is libraries' memory.
  bool is_live(const MemoryBlock& block) const {
    return block.source ==
           (has_tensors(trace_.process_of(block)) ? MemorySource::kTensors : MemorySource::kCuda);
  }
  // Whether the live blocks are only what a framework has taken for a pool that is closed to us.
  bool are_a_closed_pool() const { return are_a_closed_pool_; }

 private:
  struct RowsByDevice {
    explicit RowsByDevice(const MemoryBlocks& blocks);
    std::vector<GpuRows> rows;
  };

  void match_cuda_blocks();
  void match_tensors();
  void mark_segments(const CallSites& sites);
  bool look_like_a_pool(Framework framework) const;

  const Trace& trace_;
  Table<MemoryBlock> cuda_blocks_;
  Table<Change> cuda_changes_;
  Table<Index> release_of_;  // by row of tensor_allocations; 0 if there is none
  std::vector<bool> has_tensors_;
  bool are_a_closed_pool_ = false;
  Lazy<RowsByDevice> by_device_;
};

}  // namespace warptrace
