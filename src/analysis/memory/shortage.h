#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/memory/holdings.h"
#include "analysis/memory/memory_shares.h"
#include "analysis/memory/refusals.h"
#include "analysis/trace_view.h"

namespace warptrace {

constexpr std::string_view kLeak = "leak";
constexpr std::string_view kKeptActivations = "kept-activations";
constexpr std::string_view kFragmentation = "fragmentation";

// A GPU's memory at the moment that it ran out.
struct MemoryShortage {
  std::int32_t gpu = kUnknown;
  std::optional<std::uint64_t> requested;
  MemoryShares shares;
  std::optional<std::uint64_t> largest_cached_block;
  std::string_view closed_pool;  // as GpuMemory's
  std::vector<LineShare> owners;
  std::vector<OwnersPart> largest_owners_parts;

  std::string_view cause;  // docs/memory.md lists the ids
  std::string explanation;
  std::string fix;

  bool is_about_a_leak() const { return cause == kLeak || cause == kKeptActivations; }
};

// The refusal must have a device.
MemoryShortage explain_shortage(const TraceView& view, const Refusal& refusal, bool has_steps);

}  // namespace warptrace
