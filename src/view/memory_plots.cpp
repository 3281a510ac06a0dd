#include "view/memory_plots.h"

#include <unordered_map>

#include "analysis/memory/live_changes.h"

namespace warptrace {
namespace {

// Tensors' times are coarse, and a plot keeps the last value of a moment. So what follows a peak is
// put a nanosecond later, or the peak would be lost.
class PeakClock {
 public:
  Time time_of(const MemoryLevel& level) {
    const bool follows_peak = is_rising_ && level.live < live_;
    time_ = std::max(level.time, follows_peak ? time_ + 1 : time_);
    if (level.live != live_) is_rising_ = level.live > live_;
    live_ = level.live;
    return time_;
  }

  bool has_begun() const { return time_ != -kForever; }
  Time end_in(Interval window) const { return std::max(window.end, time_ + 1); }

 private:
  Time time_ = -kForever;
  std::uint64_t live_ = 0;
  bool is_rising_ = false;
};

std::vector<std::vector<Index>> find_largest_owners(const TraceView& view, Interval window) {
  struct Owner {
    std::int64_t bytes = 0;
    std::int64_t most = 0;
    std::uint64_t changes = 0;
  };
  const Trace& trace = view.trace();
  const CallSites& sites = view.call_sites();
  std::vector<std::unordered_map<Index, Owner>> by_device(trace.devices.size());
  for_each_live_change(trace, view.memory_blocks(), window,
                       [&](const MemoryLevel& level, std::span<const LiveChange> changes) {
                         for (const auto [stack, bytes] : changes) {
                           Owner& owner = by_device[trace.device_of(level)][sites.line_of(stack)];
                           accumulate(owner.bytes, bytes);
                           owner.most = std::max(owner.most, owner.bytes);
                           ++owner.changes;
                         }
                       });
  std::vector<std::vector<Index>> largest;
  for (auto& owners : by_device) {
    std::vector<Index>& lines = largest.emplace_back();
    for (const auto& [line, owner] : owners) {
      if (line != kNone) lines.push_back(line);
    }
    std::ranges::sort(lines, {}, [&](Index line) { return std::pair(-owners[line].most, line); });
    lines.resize(std::min<std::size_t>(lines.size(), OwnerPlots::kMaxBands));
    std::erase_if(lines, [&, most = lines.empty() ? 0 : owners[lines[0]].most](Index line) {
      return owners[line].most < most / 100;  // it would be thinner than a pixel
    });
    std::ranges::stable_sort(lines, {}, [&](Index line) { return owners[line].changes; });
  }
  return largest;
}

}  // namespace

bool knows_owners(const TraceView& view) {
  return view.trace().has_stacks() && !view.memory_blocks().are_a_closed_pool();
}

std::vector<MemoryPlots> plot_memory(const TraceView& view, Interval window) {
  const Trace& trace = view.trace();
  std::vector<MemoryPlots> plots(trace.devices.size());
  std::vector<PeakClock> clocks(plots.size());
  for_each_memory_level(trace, view.memory_blocks(), window, [&](const MemoryLevel& level) {
    const Time time = clocks[trace.device_of(level)].time_of(level);
    MemoryPlots& own = plots[trace.device_of(level)];
    own.has_pool |= level.cached != 0 || level.live != level.allocated;
    own.live.change(time, static_cast<float>(level.live));
    own.with_cache.change(time, static_cast<float>(level.live + level.cached));
    own.allocated.change(time, static_cast<float>(level.allocated));
  });
  for (Index device = 0; device < plots.size(); ++device) {
    MemoryPlots& own = plots[device];
    for (PlotSteps* plot : {&own.live, &own.with_cache, &own.allocated}) {
      if (clocks[device].has_begun()) plot->set(clocks[device].end_in(window), 0);
      if (!own.has_pool && plot != &own.live) *plot = {};
    }
  }
  return plots;
}

std::vector<OwnerPlots> plot_owners(const TraceView& view, Interval window) {
  const Trace& trace = view.trace();
  const CallSites& sites = view.call_sites();
  std::vector<OwnerPlots> plots;
  for (std::vector<Index>& lines : find_largest_owners(view, window)) {
    plots.emplace_back().tops.resize(lines.size());
    plots.back().lines = std::move(lines);
  }
  std::vector<PeakClock> clocks(plots.size());
  std::vector<std::array<std::int64_t, OwnerPlots::kMaxBands>> bands(plots.size());
  for_each_live_change(trace, view.memory_blocks(), window,
                       [&](const MemoryLevel& level, std::span<const LiveChange> changes) {
                         const Index device = trace.device_of(level);
                         const Time time = clocks[device].time_of(level);
                         OwnerPlots& own = plots[device];
                         std::int64_t top = 0;
                         for (std::size_t band = 0; band < own.lines.size(); ++band) {
                           for (const auto [stack, bytes] : changes) {
                             if (sites.line_of(stack) == own.lines[band])
                               accumulate(bands[device][band], bytes);
                           }
                           accumulate(top, bands[device][band]);
                           own.tops[band].change(time, static_cast<float>(top));
                         }
                       });
  for (Index device = 0; device < plots.size(); ++device) {
    for (PlotSteps& top : plots[device].tops) top.set(clocks[device].end_in(window), 0);
  }
  return plots;
}

}  // namespace warptrace
