#include "analysis/memory/live_changes.h"

#include <algorithm>
#include <unordered_map>
#include <utility>
#include <vector>

namespace warptrace {
namespace {

// The sizes in a file may be anything.
constexpr std::int64_t kMostBytes = std::int64_t{1} << 50;

std::int64_t signed_bytes(std::uint64_t bytes) {
  return static_cast<std::int64_t>(std::min<std::uint64_t>(bytes, kMostBytes));
}

class OwnerSweep {
 public:
  OwnerSweep(const Trace& trace, const MemoryBlocks& blocks)
      : trace_(trace), blocks_(blocks), gpus_(trace.devices.size()) {}

  // They last until the next call.
  std::span<const LiveChange> advance(const MemoryLevel& level) {
    for (; tensor_row_ < level.tensor_rows; ++tensor_row_) take_tensor_row();
    const Table<MemoryBlocks::Change>& changes = blocks_.cuda_changes();
    for (; cuda_change_ < changes.size() && changes[cuda_change_].time <= level.time;
         ++cuda_change_)
      take(changes[cuda_change_]);
    if (level.is_at_exit) release_all_of(trace_.process_of(level), trace_.device_of(level));

    Gpu& gpu = gpus_[trace_.device_of(level)];
    if (const std::int64_t rest = signed_bytes(level.live) - gpu.total; rest != 0)
      gpu.add({0, rest});
    taken_.swap(gpu.pending);
    gpu.pending.clear();
    if (taken_.size() > 1) {
      ChangeSums sums;
      sums.add(taken_);
      taken_ = sums.take();
    }
    return taken_;
  }

 private:
  struct Gpu {
    std::vector<LiveChange> pending;
    std::int64_t total = 0;

    void add(LiveChange change) {
      pending.push_back(change);
      accumulate(total, change.bytes);
    }
  };
  struct Held : LiveChange {
    Index device = 0;
  };

  void change(Index process, std::uint64_t address, Held now) {
    Held& held = held_[process][address];
    if (held.bytes != 0) gpus_[held.device].add({held.stack, -held.bytes});
    held = now;
    if (held.bytes != 0) gpus_[held.device].add(held);
  }

  void take_tensor_row() {
    const TensorAllocation& row = trace_.tensor_allocations[tensor_row_];
    change(
        trace_.process_of(row), row.address,
        {{row.stack, std::clamp<std::int64_t>(row.bytes, 0, kMostBytes)}, trace_.device_of(row)});
  }

  void take(const MemoryBlocks::Change& step) {
    const MemoryBlock& block = blocks_.cuda_blocks()[step.block];
    if (!blocks_.is_live(block)) return;
    change(
        trace_.process_of(block), block.address,
        {{block.stack, step.is_release ? 0 : signed_bytes(block.bytes)}, trace_.device_of(block)});
  }

  void release_all_of(Index process, Index device) {
    for (auto& [address, held] : held_[process]) {
      if (held.device == device) change(process, address, {});
    }
  }

  const Trace& trace_;
  const MemoryBlocks& blocks_;
  std::vector<Gpu> gpus_;
  // By process and address. A process's live blocks are all tensors, or all CUDA's.
  std::vector<std::unordered_map<std::uint64_t, Held>> held_{trace_.processes.size()};
  std::vector<LiveChange> taken_;
  std::size_t tensor_row_ = 0;
  std::size_t cuda_change_ = 0;
};

}  // namespace

void ChangeSums::add(std::span<const LiveChange> changes) {
  for (const LiveChange& change : changes) accumulate(sums_[change.stack], change.bytes);
}

std::vector<LiveChange> ChangeSums::take() {
  std::vector<LiveChange> changes;
  for (const auto& [stack, bytes] : std::exchange(sums_, {})) {
    if (bytes != 0) changes.push_back({stack, bytes});
  }
  std::ranges::stable_sort(changes, {}, &LiveChange::bytes);
  return changes;
}

void for_each_live_change(
    const Trace& trace, const MemoryBlocks& blocks, Interval window,
    const std::function<void(const MemoryLevel&, std::span<const LiveChange>)>& visit) {
  OwnerSweep owners(trace, blocks);
  for_each_memory_level(trace, blocks, window,
                        [&](const MemoryLevel& level) { visit(level, owners.advance(level)); });
}

}  // namespace warptrace
