#include "analysis/memory/memory_levels.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>
#include <vector>

namespace warptrace {
namespace {

std::uint64_t excess(std::uint64_t amount, std::uint64_t part) {
  return amount - std::min(amount, part);
}

// Of one process on one GPU.
struct Account {
  Index stream = 0;
  bool has_tensors = false;
  std::uint64_t tensors = 0;
  std::uint64_t reserved = 0;
  std::uint64_t segments = 0;
  std::uint64_t direct = 0;
  std::uint64_t from_cuda_pool = 0;  // of `direct`
  std::uint64_t cuda_pool = 0;

  MemoryAmounts amounts() const {
    return {.allocated = segments + direct,
            .live = has_tensors ? tensors : direct,
            .cached = excess(reserved, tensors) + excess(cuda_pool, from_cuda_pool),
            .libraries = has_tensors ? direct : 0};
  }
};

class LevelSweep {
 public:
  LevelSweep(const Trace& trace, const MemoryBlocks& blocks, Interval window,
             const std::function<void(const MemoryLevel&)>& visit)
      : trace_(trace),
        blocks_(blocks),
        window_(window),
        visit_(visit),
        levels_(trace.devices.size()) {
    for (Index stream = 0; stream < trace.streams.size(); ++stream) {
      const Index process = trace.streams[stream].process;
      const Account fresh{.stream = stream, .has_tensors = blocks.has_tensors(process)};
      account_of_.push_back(
          &accounts_.try_emplace({process, trace.streams[stream].device}, fresh).first->second);
    }
    Time end = -kForever;
    for (const Process& process : trace.processes) {
      if (process.identity.role == Role::kProgram) end = std::max(end, process.last_time);
    }
    for (Index process = 0; process < trace.processes.size(); ++process) {
      if (blocks.exit_of(process) < end) exits_.emplace(blocks.exit_of(process), process);
    }
  }

  void run() {
    for (const TensorAllocation& row : trace_.tensor_allocations) {
      if (row.time >= window_.end) break;
      if (row.time >= next_other_) apply_others_until(row.time);
      ++tensor_rows_;
      change(row.time, row.stream, [&](Account& account) {
        account.tensors = row.bytes > 0
                              ? account.tensors + static_cast<std::uint64_t>(row.bytes)
                              : excess(account.tensors, 0 - static_cast<std::uint64_t>(row.bytes));
      });
    }
    apply_others_until(window_.end - 1);
    enter_window();
  }

 private:
  void apply_others_until(Time time) {
    const Table<MemoryBlocks::Change>& changes = blocks_.cuda_changes();
    const SharedRows<AllocatorTotals>& totals = trace_.allocator_totals;
    for (;;) {
      const Time of_cuda = change_ < changes.size() ? changes[change_].time : kForever;
      const Time of_totals = totals_ < totals.size() ? totals[totals_].time : kForever;
      const Time of_exit = exits_.empty() ? kForever : exits_.begin()->first + 1;
      next_other_ = std::min({of_cuda, of_totals, of_exit});
      if (next_other_ > time || next_other_ == kForever) return;
      if (next_other_ == of_exit) {
        apply_exit();
      } else if (next_other_ == of_cuda) {
        apply(changes[change_++]);
      } else {
        apply(totals[totals_++]);
      }
    }
  }

  void apply(const AllocatorTotals& totals) {
    change(totals.time, totals.stream, [&](Account& account) {
      account.tensors = totals.live;
      account.reserved = totals.reserved;
    });
  }

  // The allocator does not tell when it empties its cache, but CUDA does.
  void apply(const MemoryBlocks::Change& step) {
    const MemoryBlock& block = blocks_.cuda_blocks()[step.block];
    if (block.source == MemorySource::kPinned) return;
    const std::uint64_t bytes = step.is_release ? 0 - block.bytes : block.bytes;
    change(step.time, block.stream, [&](Account& account) {
      if (block.source == MemorySource::kSegment) {
        account.segments += bytes;
        if (step.is_release && !block.is_only_a_total)
          account.reserved = excess(account.reserved, block.bytes);
        return;
      }
      account.direct += bytes;
      if (block.is_from_cuda_pool) account.from_cuda_pool += bytes;
      if (step.pool_bytes != 0) account.cuda_pool = step.pool_bytes;
    });
  }

  void apply_exit() {
    const auto [time, process] = *exits_.begin();
    exits_.erase(exits_.begin());
    for (auto entry = accounts_.lower_bound({process, 0});
         entry != accounts_.end() && entry->first.first == process; ++entry) {
      const Index stream = entry->second.stream;
      if (entry->second.amounts().held() != 0)
        change(time, stream, [&](Account& account) { account = {.stream = stream}; }, true);
    }
  }

  void change(Time time, Index stream, const auto& apply_to, bool is_at_exit = false) {
    if (time >= window_.start) enter_window();
    Account& account = *account_of_[stream];
    const MemoryAmounts before = account.amounts();
    apply_to(account);
    const MemoryAmounts after = account.amounts();
    std::optional<MemoryLevel>& known = levels_[static_cast<Index>(trace_.streams[stream].device)];
    MemoryLevel& level = known ? *known : known.emplace();
    for (const auto member : {&MemoryAmounts::allocated, &MemoryAmounts::live,
                              &MemoryAmounts::cached, &MemoryAmounts::libraries})
      level.*member += after.*member - before.*member;
    level.time = time;
    level.tensor_rows = tensor_rows_;
    level.stream = stream;
    level.is_at_exit = is_at_exit;
    if (is_in_window_) visit_(level);
  }

  void enter_window() {
    if (std::exchange(is_in_window_, true)) return;
    for (std::optional<MemoryLevel>& level : levels_) {
      if (!level) continue;
      level->time = window_.start;
      visit_(*level);
    }
  }

  const Trace& trace_;
  const MemoryBlocks& blocks_;
  Interval window_;
  const std::function<void(const MemoryLevel&)>& visit_;
  std::map<std::pair<Index, std::int32_t>, Account> accounts_;  // by process and device
  std::vector<Account*> account_of_;                            // by stream
  std::vector<std::optional<MemoryLevel>> levels_;              // by device
  std::multimap<Time, Index> exits_;
  std::size_t tensor_rows_ = 0;
  std::size_t change_ = 0;
  std::size_t totals_ = 0;
  Time next_other_ = -kForever;
  bool is_in_window_ = false;
};

}  // namespace

void for_each_memory_level(const Trace& trace, const MemoryBlocks& blocks, Interval window,
                           const std::function<void(const MemoryLevel&)>& visit) {
  LevelSweep(trace, blocks, window, visit).run();
}

}  // namespace warptrace
