// All that the page adds up over a stretch of time, as entries of one kind. The server sums them
// here, and an HTML file holds them for web/src/data/embedded_ledger.ts to sum in the same way.
// Over the whole selection, the sums are the report's.
#pragma once

#include <bitset>
#include <compare>
#include <cstdint>
#include <functional>
#include <vector>

#include "analysis/memory/live_changes.h"
#include "view/scene.h"

namespace warptrace {

// What an entry's time is, and what its tag says.
enum class Measure : std::uint8_t {
  kWork,       // a GPU operation, by label and stack
  kCall,       // by label
  kRunning,    // the tag counts the kernels that ran at once
  kBusy,       // the GPU had any work
  kIdleCause,  // by label
  // Idle time by stack, from which the page makes what idle_time_by_stack() does. See GapSides.
  kIdleRest,
  kIdleAwaited,  // the stack is the last call's, and the tag the launch's stack
  kIdleSampled,  // the tag likewise
};
constexpr std::array<std::string_view, 8> kMeasureNames = {
    "work", "call", "running", "busy", "idle-cause", "idle-rest", "idle-awaited", "idle-sampled"};
using Measures = std::bitset<kMeasureNames.size()>;

constexpr bool has_label(Measure measure) {
  return measure == Measure::kWork || measure == Measure::kCall || measure == Measure::kIdleCause;
}

struct LedgerKey {
  Measure measure = Measure::kWork;
  Index lane = 0;  // the first of its track
  StackId stack = 0;
  std::uint32_t tag = 0;

  auto operator<=>(const LedgerKey&) const = default;
  std::size_t hash() const;
};

// The time is spread evenly over the interval.
struct LedgerEntry : Interval {
  LedgerKey key;
  Time time = 0;
  std::uint64_t count = 1;
};

// Those that meet the window, as far as they are selected. The idle ones need Scene::complete().
// No detail is worked out within a stretch that `is_summed` by the caller anyway.
void for_each_entry(const Scene& scene, Interval window, Measures measures,
                    const std::function<bool(Interval)>& is_summed,
                    const std::function<void(const LedgerEntry&)>& visit);

// One entry for each key.
std::vector<LedgerEntry> sum_entries(const Scene& scene, Interval window, Measures measures);

struct LivePeak {
  Time time = 0;
  std::vector<LiveChange> owners;
};

// The first moment in the window at which most of a device's memory was live.
LivePeak find_live_peak(const Scene& scene, Index device, Interval window);

}  // namespace warptrace
