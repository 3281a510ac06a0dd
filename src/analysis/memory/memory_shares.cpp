#include "analysis/memory/memory_shares.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <vector>

#include "base/text.h"

namespace warptrace {
namespace {

constexpr std::uint64_t kLargestContext = std::uint64_t{3} << 30;

std::uint64_t sampled_bytes(std::int32_t thousandths_of_mebibytes) {
  return (static_cast<std::uint64_t>(std::max(thousandths_of_mebibytes, 0)) << 20) / 1000;
}

auto rows_at(const auto& table, const std::vector<Index>& indices) {
  return std::views::transform(indices, [&table](Index row) -> const auto& { return table[row]; });
}

// The GPU's samples, beside what the traced processes are known to have taken.
class SampledMemory {
 public:
  SampledMemory(const Trace& trace, const MemoryBlocks& blocks, Index device)
      : trace_(trace), blocks_(blocks), own_(blocks.rows_of(device)) {
    for (const Process& process : trace.processes) pids_.insert(process.identity.pid);
    for (const MemoryBlock& block : rows_at(blocks.cuda_blocks(), own_.cuda_blocks)) {
      with_contexts_.insert(trace.process_of(block));
      first_block_ = std::min(first_block_, block.start);
    }
  }

  // It changes slowly, but a sample may fall into the middle of an allocation: hence a median. What
  // comes after the moment, such as an exit, counts only if nothing came before.
  std::optional<std::uint64_t> unexplained(Time time) const {
    constexpr std::size_t kSamplesCompared = 5;
    std::vector<const Sample*> all;
    for (const Sample& sample : rows_at(trace_.samples, own_.samples)) {
      if (sample.memory_used >= 0) all.push_back(&sample);
    }
    if (all.empty()) return std::nullopt;
    std::ranges::stable_sort(all, {}, &Sample::time);
    const auto end =
        std::max(std::ranges::upper_bound(all, time, {}, &Sample::time), all.begin() + 1);
    const auto with_context = std::ranges::lower_bound(all, first_block_, {}, &Sample::time);
    const std::span<const Sample*> before(std::min(with_context, end - 1), end);
    // Before the first block, the context may not have been there yet. A single sample since then
    // is too few for a median, so its neighbours bound it.
    if (end - with_context <= 1 && end != all.end() && taken_at((*end)->time) > 0) {
      const auto earlier = std::max(std::min(with_context, end), all.begin() + 1) - 1;
      const std::uint64_t around = std::max(unexplained_in(**earlier), unexplained_in(**end));
      return with_context < end ? std::min(around, unexplained_in(**with_context)) : around;
    }
    std::vector<std::uint64_t> amounts;
    for (const Sample* sample : before.last(std::min(before.size(), kSamplesCompared)))
      amounts.push_back(unexplained_in(*sample));
    std::ranges::sort(amounts);
    return amounts[(amounts.size() - 1) / 2];
  }

  // From the driver's last list. False if there is none, or if its ids mean nothing here, as in a
  // container.
  bool add_listed_processes(Time time, MemoryShares& shares) const {
    constexpr Time kOldestList = 2 * kSecond;
    Time round = -kForever;
    bool lists_ours = false;
    for (const ProcessSample& row : rows_at(trace_.process_samples, own_.process_samples)) {
      lists_ours |= pids_.contains(row.pid);
      if (row.time <= time && row.time > time - kOldestList) round = std::max(round, row.time);
    }
    std::uint64_t sum = 0;
    const ProcessSample* largest = nullptr;
    for (const ProcessSample& row : rows_at(trace_.process_samples, own_.process_samples)) {
      if (row.time != round || pids_.contains(row.pid)) continue;
      if (row.memory_used < 0 || (!lists_ours && row.name == 0)) return false;
      sum += sampled_bytes(row.memory_used);
      if (largest == nullptr || row.memory_used > largest->memory_used) largest = &row;
    }
    if (largest == nullptr && !lists_ours) return false;
    shares.other_processes = sum;
    if (largest != nullptr) {
      shares.largest_other_process =
          concat("pid ", largest->pid,
                 largest->name == 0 ? "" : concat(" (", trace_.text(largest->name), ")"));
    }
    return true;
  }

  // By the list of ours that is nearest in time. 0 if there is none.
  std::uint64_t listed_context(Time time) const {
    const ProcessSample* nearest = nullptr;
    for (const ProcessSample& row : rows_at(trace_.process_samples, own_.process_samples)) {
      if (pids_.contains(row.pid) &&
          (nearest == nullptr || std::abs(row.time - time) < std::abs(nearest->time - time)))
        nearest = &row;
    }
    if (nearest == nullptr) return 0;
    const std::uint64_t used = sampled_bytes(nearest->memory_used);
    return std::min(used - std::min(used, taken_at(nearest->time)), kLargestContext);
  }

  // What was in use before the program began, or what is too much for its contexts.
  std::uint64_t guess_other_processes(std::uint64_t unexplained) const {
    const Sample& first = trace_.samples[own_.samples.front()];
    const std::uint64_t at_start = first.time < first_block_ ? sampled_bytes(first.memory_used) : 0;
    const std::uint64_t contexts =
        kLargestContext * std::max<std::size_t>(with_contexts_.size(), 1);
    return std::max(at_start, unexplained - std::min(unexplained, contexts));
  }

 private:
  std::uint64_t unexplained_in(const Sample& sample) const {
    const std::uint64_t used = sampled_bytes(sample.memory_used);
    return used - std::min(used, taken_at(sample.time));
  }

  // CUDA's pools count with their whole size.
  std::uint64_t taken_at(Time time) const {
    std::uint64_t taken = 0;
    std::uint64_t from_pools = 0;
    for (const MemoryBlock& block : rows_at(blocks_.cuda_blocks(), own_.cuda_blocks)) {
      if (block.start <= time && block.end >= time && block.source != MemorySource::kPinned)
        accumulate(block.is_from_cuda_pool ? from_pools : taken, block.bytes);
    }
    std::uint64_t pool = 0;
    for (const MemoryBlocks::Change& change : rows_at(blocks_.cuda_changes(), own_.pool_changes)) {
      if (change.time > time) break;
      pool = change.pool_bytes;
    }
    return taken + std::max(from_pools, pool);
  }

  const Trace& trace_;
  const MemoryBlocks& blocks_;
  const MemoryBlocks::GpuRows& own_;
  std::set<std::uint32_t> pids_;
  std::set<Index> with_contexts_;
  Time first_block_ = kForever;
};

}  // namespace

std::optional<std::uint64_t> MemoryShares::free() const {
  if (!capacity) return std::nullopt;
  return *capacity - std::min(*capacity, live + cached + other().value_or(libraries));
}

MemoryLevel level_at(const Trace& trace, const MemoryBlocks& blocks, Index device, Time time) {
  MemoryLevel found;
  for_each_memory_level(trace, blocks, {time, time + 1}, [&](const MemoryLevel& level) {
    if (trace.device_of(level) == device) found = level;
  });
  found.time = time;
  return found;
}

MemoryShares shares_at(const Trace& trace, const MemoryBlocks& blocks, Index device,
                       const MemoryLevel& level) {
  MemoryShares shares{level};
  if (const std::uint64_t capacity = trace.devices[device].properties.memory_bytes)
    shares.capacity = capacity;
  const SampledMemory samples(trace, blocks, device);
  const std::optional<std::uint64_t> unexplained = samples.unexplained(level.time);
  if (!unexplained) return shares;
  if (!samples.add_listed_processes(level.time, shares))
    shares.other_processes = samples.guess_other_processes(*unexplained);
  // The list may be a second old, and name a process that has ended since.
  const std::uint64_t most =
      *unexplained - std::min(*unexplained, samples.listed_context(level.time));
  shares.other_processes = std::min(shares.other_processes.value_or(0), most);
  shares.contexts = *unexplained - shares.other_processes.value_or(0);
  return shares;
}

}  // namespace warptrace
