#include "analysis/memory/memory_summary.h"

#include <algorithm>

namespace warptrace {
namespace {

struct Extremes {
  MemoryLevel peak;
  MemoryAmounts end;
  std::uint64_t most_allocated = 0;
  std::uint64_t most_live_in_steps = 0;
};

std::vector<std::optional<Extremes>> find_extremes(const TraceView& view, Interval steps) {
  const Trace& trace = view.trace();
  std::vector<std::optional<Extremes>> by_device(trace.devices.size());
  view.for_each_memory_level([&](const MemoryLevel& level) {
    std::optional<Extremes>& known = by_device[trace.device_of(level)];
    Extremes& own = known ? *known : known.emplace(level);
    if (level.live > own.peak.live) own.peak = level;
    if (!level.is_at_exit) own.end = level;
    own.most_allocated = std::max(own.most_allocated, level.allocated);
    if (level.time < steps.end)
      own.most_live_in_steps =
          std::max(level.time < steps.start ? 0 : own.most_live_in_steps, level.live);
  });
  return by_device;
}

std::optional<std::uint64_t> find_peak_pinned(const MemoryBlocks& blocks, Interval window) {
  std::optional<std::uint64_t> peak;
  std::uint64_t pinned = 0;
  for (const MemoryBlocks::Change& change : blocks.cuda_changes()) {
    const MemoryBlock& block = blocks.cuda_blocks()[change.block];
    if (block.source != MemorySource::kPinned || change.time >= window.end) continue;
    pinned = change.is_release ? pinned - block.bytes : pinned + block.bytes;
    peak = change.time < window.start ? pinned : std::max(peak.value_or(0), pinned);
  }
  return peak;
}

// A cache is given up before memory runs out, so it counts as room.
void add_growth(const TraceView& view, std::uint64_t most_live, GpuMemory& gpu) {
  if (!view.memory_growth().is_measured) return;
  std::uint64_t& growth = gpu.growth_per_step.emplace();
  std::uint64_t of_copy = 0;  // while a buffer is being replaced, it is there twice
  for (const Grower& grower : view.memory_growth().growers) {
    if (grower.device != gpu.device || grower.source == MemorySource::kPinned) continue;
    accumulate(growth, grower.bytes_per_step);
    if (grower.way != Grower::Way::kKeepsBlocks)
      of_copy = std::max(of_copy, grower.bytes_per_step / grower.blocks);
  }
  if (!gpu.peak.capacity) return;
  const std::uint64_t needed = most_live + gpu.peak.other().value_or(gpu.peak.libraries);
  const std::uint64_t room =
      gpu.room.emplace(*gpu.peak.capacity - std::min(*gpu.peak.capacity, needed));
  if (growth > 0)
    gpu.full_at_step =
        view.steps().count() + room / (std::min(growth, room + 1) + std::min(of_copy, room)) + 1;
}

GpuMemory summarize_gpu(const TraceView& view, Index device, const Extremes& extremes) {
  const Trace& trace = view.trace();
  const MemoryBlocks& blocks = view.memory_blocks();
  const DeviceProperties& properties = trace.devices[device].properties;
  GpuMemory gpu{.device = device,
                .gpu = properties.ordinal,
                .uuid = std::string(trace.text(properties.uuid)),
                .host = std::string(trace.text(trace.devices[device].host)),
                .most_allocated = extremes.most_allocated,
                .peak = shares_at(trace, blocks, device, extremes.peak),
                .peak_time = extremes.peak.time - trace.origin,
                .end = extremes.end};
  if (blocks.are_a_closed_pool()) {
    gpu.closed_pool = name_of(view.traits().framework);
  } else if (trace.has_stacks()) {
    std::vector<MemoryBlock> held = blocks.held_at(device, extremes.peak.moment());
    std::erase_if(held, [&](const MemoryBlock& block) { return !blocks.is_live(block); });
    const std::vector<Holding> holdings = holdings_of(trace, held);
    gpu.owners = lines_holding(view.call_sites(), holdings);
    gpu.largest_owners_parts = parts_of_largest(trace, view.call_sites(), holdings);
  }
  return gpu;
}

}  // namespace

std::uint64_t GpuMemory::bytes_without_line() const {
  std::uint64_t rest = peak.live;
  for (const LineShare& owner : owners) rest -= std::min(rest, owner.bytes());
  return rest;
}

const GpuMemory* MemorySummary::fullest() const {
  const auto found =
      std::ranges::max_element(gpus, {}, [](const GpuMemory& gpu) { return gpu.peak.live; });
  return found == gpus.end() ? nullptr : &*found;
}

const GpuMemory* MemorySummary::find(Index device, std::string_view file) const {
  const auto found = std::ranges::find_if(
      gpus, [&](const GpuMemory& gpu) { return gpu.device == device && gpu.file == file; });
  return found == gpus.end() ? nullptr : &*found;
}

void MemorySummary::add(MemorySummary more, const std::string& file) {
  for (GpuMemory& gpu : more.gpus) gpus.emplace_back(std::move(gpu)).file = file;
  peak_pinned = std::max(peak_pinned, more.peak_pinned);
}

MemorySummary summarize_memory(const TraceView& view, bool has_steps) {
  MemorySummary summary;
  summary.peak_pinned = find_peak_pinned(view.memory_blocks(), view.scope().window());
  const auto extremes = find_extremes(view, has_steps ? view.steps().issued() : Interval());
  for (Index device = 0; device < extremes.size(); ++device) {
    const std::optional<Extremes>& own = extremes[device];
    if (!own) continue;
    GpuMemory& gpu = summary.gpus.emplace_back(summarize_gpu(view, device, *own));
    if (!has_steps) continue;
    add_growth(view, own->most_live_in_steps, gpu);
    gpu.peaks_outside_steps = own->most_live_in_steps < own->peak.live / 10 * 9;
  }
  return summary;
}

}  // namespace warptrace
