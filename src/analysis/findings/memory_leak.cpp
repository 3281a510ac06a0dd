#include <algorithm>

#include "analysis/findings/findings.h"
#include "analysis/memory/leak_advice.h"
#include "base/text.h"
#include "base/units.h"

namespace warptrace {
namespace {

// A list of losses also grows, but never by enough to matter.
constexpr std::uint64_t kLongestRun = 1'000'000;
// A buffer that is made anew or a pool usually stops growing by itself, and so does a loop that
// only generates and then frees its results. Those have to be urgent.
constexpr std::uint64_t kLongestBoundedRun = 10'000;
// For pinned memory, and for a GPU whose size is not known.
constexpr std::uint64_t kUsualCapacity = std::uint64_t{64} << 30;

struct Leak {
  std::vector<Holding> kept;
  std::uint64_t per_step = 0;
  std::uint64_t gained = 0;
  std::uint64_t replaced_per_step = 0;
  Interval time{kForever, -kForever};
};

Leak find_leak(const TraceView& view, const GpuMemory& gpu, bool is_pinned) {
  const std::uint64_t capacity =
      is_pinned ? kUsualCapacity : gpu.peak.capacity.value_or(kUsualCapacity);
  const std::uint64_t room = is_pinned ? capacity : gpu.room.value_or(capacity);
  Leak leak;
  for (const bool may_stop : {false, true}) {
    std::vector<const Grower*> own;
    std::uint64_t per_step = 0;
    for (const Grower& grower : view.memory_growth().growers) {
      const bool is_bounded = grower.way == Grower::Way::kReplacesABlock ||
                              !gpu.closed_pool.empty() ||
                              (grower.is_freed_later && grower.source == MemorySource::kTensors &&
                               !view.traits().has_backward_pass);
      if (grower.device != gpu.device || grower.way == Grower::Way::kKeysAndValues ||
          (grower.source == MemorySource::kPinned) != is_pinned || is_bounded != may_stop)
        continue;
      own.push_back(&grower);
      accumulate(per_step, grower.bytes_per_step);
    }
    // A GPU that is full anyway does not make every list a leak.
    if (per_step <= std::max(room, capacity / 10) / (may_stop ? kLongestBoundedRun : kLongestRun))
      continue;
    accumulate(leak.per_step, per_step);
    for (const Grower* grower : own) {
      leak.kept.push_back(*grower);
      accumulate(leak.gained, grower->bytes);
      if (grower->way == Grower::Way::kReplacesABlock)
        accumulate(leak.replaced_per_step, grower->bytes_per_step);
      leak.time = {std::min(leak.time.start, grower->time.start), grower->time.end};
    }
  }
  return leak;
}

std::string describe(const Leak& leak, const GpuMemory& gpu, bool is_pinned,
                     bool is_of_activations) {
  const std::string gained = format_bytes(leak.gained);
  if (is_pinned)
    return concat("Each step pins more host memory and keeps it: ", gained, " so far.");
  if (!gpu.closed_pool.empty()) {
    return concat(gpu.closed_pool, "'s pool keeps growing, by ", gained,
                  " so far. What it holds, and for which line, cannot be seen.");
  }
  if (is_of_activations) {
    return concat("Autograd keeps each step's activations for a backward pass that never comes: ",
                  gained, " so far.");
  }
  return concat(leak.replaced_per_step > leak.per_step / 2
                    ? "Each step replaces a buffer with a larger one: "
                    : "Steps allocate memory that is still live many steps later: ",
                gained, " so far.");
}

Finding finding_for(const TraceView& view, const GpuMemory& gpu, const Leak& leak, bool is_pinned) {
  const Trace& trace = view.trace();
  const LeakAdvice advice =
      advise_on_leak(view, leak.kept, leak.replaced_per_step > leak.per_step / 2);
  Finding finding{
      .id = "memory-leak",
      .message = describe(leak, gpu, is_pinned, advice.is_of_activations),
      .fix = advice.fix,
      .evidence = {.count = leak.kept.size(),
                   .worst = {leak.time.start - trace.origin, leak.time.end - trace.origin}},
      .where = lines_holding(view.call_sites(), leak.kept),
      .leaked_per_step = leak.per_step,
      .full_at_step = is_pinned ? std::nullopt : gpu.full_at_step};
  const Identity& process =
      trace.processes[std::ranges::max(leak.kept, {}, &Holding::bytes).process].identity;
  finding.evidence.pid = process.pid;
  if (process.rank != kUnknown) finding.evidence.rank = process.rank;
  finding.evidence.set_gpu(trace, gpu.device);
  return finding;
}

}  // namespace

std::optional<Finding> memory_leak(const TraceView& view, const MemorySummary& memory) {
  std::optional<Finding> worst;
  for (const GpuMemory& gpu : memory.gpus) {
    if (!gpu.growth_per_step) continue;
    for (const bool is_pinned : {false, true}) {
      const Leak leak = find_leak(view, gpu, is_pinned);
      if (leak.per_step > (worst ? worst->leaked_per_step : 0))
        worst = finding_for(view, gpu, leak, is_pinned);
    }
  }
  return worst;
}

}  // namespace warptrace
