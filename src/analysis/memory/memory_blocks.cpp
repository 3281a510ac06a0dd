#include "analysis/memory/memory_blocks.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "base/merge_sort.h"
#include "trace/properties.h"

namespace warptrace {
namespace {

using RowByAddress = std::unordered_map<std::uint64_t, Index>;

}  // namespace

MemoryBlocks::MemoryBlocks(const Trace& trace, const ProgramTraits& traits, const CallSites& sites)
    : trace_(trace), has_tensors_(trace.processes.size()) {
  for (const AllocatorTotals& totals : trace.allocator_totals)
    has_tensors_[trace.process_of(totals)] = true;
  match_cuda_blocks();
  match_tensors();
  if (std::ranges::count(has_tensors_, true) == 0) {
    are_a_closed_pool_ = look_like_a_pool(traits.framework);
  } else {
    mark_segments(sites);
  }
}

void MemoryBlocks::match_cuda_blocks() {
  std::vector<RowByAddress> held(trace_.processes.size());
  for (const Allocation& row : trace_.allocations) {
    if (row.kind == MemoryKind::kUnspecified || row.kind == MemoryKind::kPageable) continue;
    const Index process = trace_.process_of(row);
    if (const auto known = held[process].extract(row.address)) {
      cuda_blocks_[known.mapped()].end = row.time;
      cuda_changes_.push_back({row.time, row.pool_bytes, known.mapped(), true});
    }
    if (row.bytes <= 0) continue;
    const auto block = static_cast<Index>(cuda_blocks_.size());
    held[process][row.address] = block;
    cuda_changes_.push_back({row.time, row.pool_bytes, block, false});
    cuda_blocks_.push_back(
        {.start = row.time,
         .end = exit_of(process),
         .address = row.address,
         .bytes = static_cast<std::uint64_t>(row.bytes),
         .stream = row.stream,
         .stack = row.stack,
         .source = row.kind == MemoryKind::kPinned ? MemorySource::kPinned : MemorySource::kCuda,
         .is_from_cuda_pool = row.pool_bytes != 0 || trace_.streams[row.stream].id != kNone,
         .is_only_a_total =
             trace_.processes[process].property(property::kImportedFrom) == property::kKineto});
  }
}

// Addresses come back all the time, so their entries stay, and hold kNone while they are free.
void MemoryBlocks::match_tensors() {
  std::vector<RowByAddress> held(trace_.processes.size());
  release_of_.resize(trace_.tensor_allocations.size());
  for (Index row = 0; row < release_of_.size(); ++row) {
    const TensorAllocation& change = trace_.tensor_allocations[row];
    const Index process = trace_.process_of(change);
    has_tensors_[process] = true;
    Index& holder = held[process].try_emplace(change.address, kNone).first->second;
    if (holder != kNone) release_of_[holder] = row;
    holder = change.bytes > 0 ? row : kNone;
  }
}

// A segment is a block that a tensor lay in, or one that the allocator's own code asked for.
void MemoryBlocks::mark_segments(const CallSites& sites) {
  constexpr std::uint64_t kSmallestSegment = 2 << 20;
  std::vector<std::map<std::uint64_t, MemoryBlock*>> unmarked(trace_.processes.size());  // by end
  MemoryBlock* next = cuda_blocks_.begin();
  const auto take_blocks_until = [&](Time time) {
    for (; next != cuda_blocks_.end() && next->start <= time; ++next) {
      const Index process = trace_.process_of(*next);
      if (next->source != MemorySource::kCuda || !has_tensors_[process]) continue;
      if (sites.is_in_torch_allocator(next->stack) || next->is_only_a_total) {
        next->source = MemorySource::kSegment;
      } else if (next->bytes >= kSmallestSegment) {
        unmarked[process][next->address + next->bytes] = next;
      }
    }
  };
  for (const TensorAllocation& row : trace_.tensor_allocations) {
    if (row.bytes <= 0) continue;
    take_blocks_until(row.time);
    auto& own = unmarked[trace_.process_of(row)];
    const std::uint64_t end = row.address + static_cast<std::uint64_t>(row.bytes);
    for (auto block = own.upper_bound(row.address);
         block != own.end() && block->second->address < end; block = own.erase(block)) {
      if (block->second->end > row.time) block->second->source = MemorySource::kSegment;
    }
  }
  take_blocks_until(kForever);
}

// JAX and CuPy can be told to do without a pool, and then they give back most of what they take.
// CUDA's own pools tell of each allocation.
bool MemoryBlocks::look_like_a_pool(Framework framework) const {
  constexpr std::uint64_t kMostTurnover = 4;
  if (framework == Framework::kCuda ||
      std::ranges::any_of(cuda_blocks_, &MemoryBlock::is_only_a_total))
    return false;
  std::uint64_t taken = 0;
  std::uint64_t from_cuda_pools = 0;
  std::uint64_t held = 0;
  std::uint64_t peak = 0;
  for (const Change& change : cuda_changes_) {
    const MemoryBlock& block = cuda_blocks_[change.block];
    if (block.source != MemorySource::kCuda) continue;
    held = change.is_release ? held - block.bytes : held + block.bytes;
    peak = std::max(peak, held);
    if (change.is_release) continue;
    accumulate(taken, block.bytes);
    accumulate(from_cuda_pools, block.is_from_cuda_pool ? block.bytes : 0);
  }
  return from_cuda_pools < taken / 2 &&
         (framework == Framework::kPyTorch || taken / kMostTurnover < peak);
}

MemoryBlock MemoryBlocks::tensor(Index row) const {
  const TensorAllocation& change = trace_.tensor_allocations[row];
  const Index release = release_of_[row];
  return {.start = change.time,
          .end = release != 0 ? trace_.tensor_allocations[release].time
                              : exit_of(trace_.process_of(change)),
          .address = change.address,
          .bytes = static_cast<std::uint64_t>(change.bytes),
          .stream = change.stream,
          .stack = change.stack,
          .source = MemorySource::kTensors,
          .is_for_autograd = change.is_for_autograd};
}

MemoryBlocks::RowsByDevice::RowsByDevice(const MemoryBlocks& blocks)
    : rows(blocks.trace_.devices.size()) {
  const Trace& trace = blocks.trace_;
  const auto split = [&](const auto& table, std::vector<Index> GpuRows::* list) {
    for (Index row = 0; row < table.size(); ++row)
      (rows[trace.device_of(table[row])].*list).push_back(row);
  };
  split(blocks.cuda_blocks_, &GpuRows::cuda_blocks);
  split(trace.samples, &GpuRows::samples);
  split(trace.process_samples, &GpuRows::process_samples);
  for (Index row = 0; row < trace.tensor_allocations.size(); ++row) {
    const TensorAllocation& change = trace.tensor_allocations[row];
    if (change.bytes > 0) rows[trace.device_of(change)].tensors.push_back(row);
  }
  for (Index row = 0; row < blocks.cuda_changes_.size(); ++row) {
    const Change& change = blocks.cuda_changes_[row];
    if (change.pool_bytes != 0)
      rows[trace.device_of(blocks.cuda_blocks_[change.block])].pool_changes.push_back(row);
  }
}

std::vector<MemoryBlock> MemoryBlocks::held_at(Index device, MemoryMoment moment) const {
  std::vector<MemoryBlock> held;
  const auto is_there = [&](const auto& row) {
    return exit_of(trace_.process_of(row)) >= moment.time;
  };
  const GpuRows& own = rows_of(device);
  for (const Index row : own.tensors) {
    if (row >= moment.tensor_rows) break;
    const TensorAllocation& change = trace_.tensor_allocations[row];
    const bool is_freed = release_of_[row] != 0 && release_of_[row] < moment.tensor_rows;
    if (!is_freed && is_there(change)) held.push_back(tensor(row));
  }
  for (const Index row : own.cuda_blocks) {
    const MemoryBlock& block = cuda_blocks_[row];
    const bool is_freed =
        block.end <= moment.time && block.end != exit_of(trace_.process_of(block));
    if (block.start <= moment.time && !is_freed && block.source != MemorySource::kPinned &&
        is_there(block))
      held.push_back(block);
  }
  sort_nearly_sorted(held, &MemoryBlock::start);
  return held;
}

}  // namespace warptrace
