#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/memory/memory_shares.h"
#include "analysis/trace_view.h"

namespace warptrace {

// What the report says of one GPU's memory. docs/memory.md defines the figures.
struct GpuMemory {
  Index device = 0;  // in the trace
  std::int32_t gpu = kUnknown;
  std::string uuid;
  std::string host;
  std::string file;  // if the report covers several

  std::uint64_t most_allocated = 0;  // as MemoryAmounts::allocated, at any time
  MemoryShares peak;                 // when most was live
  Time peak_time = 0;                // from the trace's origin
  bool peaks_outside_steps = false;
  std::vector<LineShare> owners;  // at the peak
  std::vector<OwnersPart> largest_owners_parts;
  MemoryAmounts end;
  std::string_view closed_pool;  // the framework, if `live` is only the size of its pool
  std::optional<std::uint64_t> growth_per_step;
  std::optional<std::uint64_t> room;          // that is left at the fullest moment of the steps
  std::optional<std::uint64_t> full_at_step;  // if the growth goes on

  std::uint64_t bytes_without_line() const;
};

struct MemorySummary {
  std::vector<GpuMemory> gpus;  // those on which anything was allocated
  std::optional<std::uint64_t> peak_pinned;

  // The one with the highest peak, or null.
  const GpuMemory* fullest() const;
  const GpuMemory* find(Index device, std::string_view file = {}) const;
  void add(MemorySummary more, const std::string& file);
};

MemorySummary summarize_memory(const TraceView& view, bool has_steps);

}  // namespace warptrace
