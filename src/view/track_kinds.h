// The kinds of rows that the timeline has. The page knows of them only what this table says.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "analysis/device_summary.h"
#include "analysis/stacks/host_samples.h"

namespace warptrace {

enum class TrackKind : std::uint8_t {
  kConcurrency,
  kIdle,
  kProjection,
  kGraphs,
  kStream,
  kUnfinished,
  kMemory,
  kPlot,
  kRanges,
  kActivities,
  kSampledStacks,
  kOperators,
  kFrames,
  kCalls,
  kOverhead,
  kCount,
};

struct TrackStyle {
  TrackKind kind;
  std::string_view id;           // as the page and its style sheet call it
  std::string_view explanation;  // the tooltip on the row's name
  int lane_height = 18;
  int lanes_when_folded = 0;  // 0 if it never folds, as work on the GPU does not
  bool is_plot = false;
  bool is_searched = true;     // not if no table counts its slices
  bool shows_program = false;  // a thread that has such a row is never folded away
  // For slices whose names are not in the trace: those names, and the category that colours them.
  std::span<const std::string_view> labels;
  std::string_view category;
};

inline constexpr std::array<std::string_view, 1> kGraphLaunchLabel = {"graph launch"};
// By OverheadKind, and then for the kinds of newer versions.
inline constexpr std::array<std::string_view, 5> kOverheadLabels = {
    "profiler", "module loading", "compiling", "command buffer full", "overhead"};

inline constexpr auto kTrackStyles = std::to_array<TrackStyle>({
    {.kind = TrackKind::kConcurrency,
     .id = "concurrency",
     .explanation = "How many kernels ran at each moment",
     .lane_height = 30,
     .is_plot = true},
    {.kind = TrackKind::kIdle,
     .id = "idle",
     .explanation = "When the GPU had no work, by the main cause of each gap",
     .labels = kIdleCauseNames,
     .category = "idle"},
    {.kind = TrackKind::kProjection,
     .id = "projection",
     .explanation = "The program's ranges, from the first to the last work launched in them",
     .lanes_when_folded = 4,
     .is_searched = false},
    {.kind = TrackKind::kGraphs,
     .id = "graphs",
     .explanation = "Each graph launch, from its first node to its last",
     .labels = kGraphLaunchLabel,
     .category = "graph"},
    {.kind = TrackKind::kStream, .id = "stream", .lane_height = 22},
    {.kind = TrackKind::kUnfinished,
     .id = "unfinished",
     .explanation = "The first work of each process that had not ended when it was last seen",
     .lane_height = 22,
     .is_searched = false},
    {.kind = TrackKind::kMemory,
     .id = "memory",
     .explanation = "Live memory by the line that allocated it, and above that what a pool caches",
     .lane_height = 64,
     .is_plot = true},
    {.kind = TrackKind::kPlot, .id = "plot", .lane_height = 28, .is_plot = true},
    {.kind = TrackKind::kRanges, .id = "ranges", .lanes_when_folded = 4, .shows_program = true},
    {.kind = TrackKind::kActivities,
     .id = "activities",
     .explanation = "What the thread was doing each time that it was sampled",
     .labels = kActivityNames,
     .category = "activity"},
    {.kind = TrackKind::kSampledStacks,
     .id = "stacks",
     .explanation =
         "The sampled lines of the program's own code, and the function that they were in",
     .lanes_when_folded = 4},
    {.kind = TrackKind::kOperators,
     .id = "operators",
     .lanes_when_folded = 3,
     .shows_program = true},
    {.kind = TrackKind::kFrames, .id = "frames", .lanes_when_folded = 2, .shows_program = true},
    {.kind = TrackKind::kCalls, .id = "calls"},
    {.kind = TrackKind::kOverhead,
     .id = "overhead",
     .explanation = "Time that the driver or the profiler took inside calls",
     .lanes_when_folded = 1,
     .labels = kOverheadLabels,
     .category = "overhead"},
});

constexpr const TrackStyle& style_of(TrackKind kind) {
  return kTrackStyles[static_cast<std::size_t>(kind)];
}

static_assert(kTrackStyles.size() == static_cast<std::size_t>(TrackKind::kCount) &&
                  std::ranges::all_of(kTrackStyles,
                                      [](const TrackStyle& style) {
                                        return &style_of(style.kind) == &style;
                                      }),
              "each TrackKind needs its style, in the same order");

}  // namespace warptrace
