#include "analysis/memory/memory_shares.h"

#include <algorithm>
#include <set>
#include <vector>

#include "base/text.h"

namespace warptrace {
namespace {

std::uint64_t sampled_bytes(std::int32_t thousandths_of_mebibytes) {
  return (static_cast<std::uint64_t>(std::max(thousandths_of_mebibytes, 0)) << 20) / 1000;
}

// The GPU's samples, beside what the traced processes are known to have taken.
class SampledMemory {
 public:
  SampledMemory(const Trace& trace, const MemoryBlocks& blocks, Index device)
      : trace_(trace), blocks_(blocks), device_(device) {
    for (const MemoryBlock& block : blocks.cuda_blocks()) {
      if (!is_here(block)) continue;
      const Process& process = trace.processes[trace.process_of(block)];
      pids_.insert(process.identity.pid);
      life_ = {std::min(life_.start, block.start), std::max(life_.end, process.last_time)};
    }
  }

  // It changes slowly, but a sample may fall into the middle of an allocation: hence a median.
  std::optional<std::uint64_t> unexplained(Time time) const {
    constexpr std::size_t kSamplesCompared = 5;
    std::vector<const Sample*> near;
    for (const Sample& sample : trace_.samples) {
      if (is_here(sample) && sample.memory_used >= 0 && sample.time >= life_.start &&
          sample.time < life_.end)
        near.push_back(&sample);
    }
    if (near.empty()) return std::nullopt;
    const std::size_t count = std::min(near.size(), kSamplesCompared);
    std::ranges::partial_sort(near, near.begin() + static_cast<std::ptrdiff_t>(count), {},
                              [time](const Sample* one) { return std::abs(one->time - time); });
    std::vector<std::uint64_t> amounts;
    for (const Sample* sample : std::span(near).first(count)) {
      const std::uint64_t used = sampled_bytes(sample->memory_used);
      amounts.push_back(used - std::min(used, taken_at(sample->time)));
    }
    std::ranges::sort(amounts);
    return amounts[(count - 1) / 2];
  }

  // False if the driver's lists do not show our own processes, as in a container.
  bool add_listed_processes(Time time, MemoryShares& shares) const {
    std::set<Time> rounds;
    for (const ProcessSample& row : trace_.process_samples) {
      if (is_here(row) && pids_.contains(row.pid) && row.memory_used >= 0) rounds.insert(row.time);
    }
    if (rounds.empty()) return false;
    const Time round =
        std::ranges::min(rounds, {}, [time](Time one) { return std::abs(one - time); });
    std::uint64_t sum = 0;
    std::int32_t most = 0;
    for (const ProcessSample& row : trace_.process_samples) {
      if (!is_here(row) || row.time != round || pids_.contains(row.pid)) continue;
      sum += sampled_bytes(row.memory_used);
      if (row.memory_used <= most) continue;
      most = row.memory_used;
      shares.largest_other_process =
          concat("pid ", row.pid, row.name == 0 ? "" : concat(" (", trace_.text(row.name), ")"));
    }
    shares.other_processes = sum;
    return true;
  }

  // What was in use before the program began, or what is too much for its contexts.
  std::uint64_t guess_other_processes(std::uint64_t unexplained) const {
    constexpr std::uint64_t kLargestContext = std::uint64_t{3} << 30;
    const auto* first =
        std::ranges::find_if(trace_.samples, [this](const Sample& one) { return is_here(one); });
    const std::uint64_t at_start =
        first->time < life_.start ? sampled_bytes(first->memory_used) : 0;
    return std::max(at_start, unexplained - std::min(unexplained, kLargestContext * pids_.size()));
  }

 private:
  bool is_here(const auto& row) const { return trace_.device_of(row) == device_; }

  // CUDA's pools count with their whole size.
  std::uint64_t taken_at(Time time) const {
    std::uint64_t taken = 0;
    std::uint64_t from_pools = 0;
    for (const MemoryBlock& block : blocks_.cuda_blocks()) {
      if (block.start <= time && block.end > time && block.source != MemorySource::kPinned &&
          is_here(block))
        accumulate(block.is_from_cuda_pool ? from_pools : taken, block.bytes);
    }
    std::uint64_t pool = 0;
    for (const MemoryBlocks::Change& change : blocks_.cuda_changes()) {
      if (change.time > time) break;
      if (change.pool_bytes != 0 && is_here(blocks_.cuda_blocks()[change.block]))
        pool = change.pool_bytes;
    }
    return taken + std::max(from_pools, pool);
  }

  const Trace& trace_;
  const MemoryBlocks& blocks_;
  Index device_;
  std::set<std::uint32_t> pids_;
  Interval life_{kForever, -kForever};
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
  shares.other_processes = std::min(shares.other_processes, unexplained);
  shares.contexts = *unexplained - shares.other_processes.value_or(0);
  return shares;
}

}  // namespace warptrace
