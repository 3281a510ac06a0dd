// The registry of the rules that judge one rank's work.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "analysis/findings/finding.h"

namespace warptrace {

class RuleContext;

// What a set of findings is about. A program with a loop has the last two.
enum class Phase : std::uint8_t { kRunWithoutSteps, kStartUp, kSteps };

// Each is defined in the file of its name, or in one of the files *_rules.cpp.
using RuleFunction = std::optional<Finding>(const RuleContext& context);
RuleFunction same_stream, host_sync, default_stream, event_wait, gpu_full, pageable_copy,
    no_copy_overlap, small_copies, host_round_trip, page_migration, launch_bound, host_gaps,
    alloc_in_loop, lazy_loading, low_occupancy, small_grid, periodic_stall, recompilation,
    compiling, autotuning, no_tensor_cores, memory_layout, unfused_attention, unfused_optimizer,
    unfused_elementwise, inefficient_kernel, allocator_retries;

struct Rule {
  // What happens only once is not worth restructuring, so start-up gets few rules.
  enum class About : std::uint8_t { kRepeatedWork, kAnything, kOneOffWork, kSteps };

  std::string_view id;
  RuleFunction* apply;
  About about = About::kRepeatedWork;
  std::string_view symptoms;  // the ids of findings that its cause brings about, between spaces

  constexpr bool judges(Phase phase) const {
    if (about == About::kSteps) return phase == Phase::kSteps;
    if (about == About::kOneOffWork) return phase != Phase::kSteps;
    return about == About::kAnything || phase != Phase::kStartUp;
  }
};

// A rule that says why kernels did not overlap also explains why a small one ran alone.
inline constexpr auto kRules = [] {
  using enum Rule::About;
  return std::to_array<Rule>({
      {"same-stream", same_stream, kRepeatedWork, "small-grid"},
      {"host-sync", host_sync, kRepeatedWork, "small-grid launch-bound"},
      {"default-stream", default_stream, kRepeatedWork, "small-grid"},
      {"event-wait", event_wait, kRepeatedWork, "small-grid"},
      {"gpu-full", gpu_full, kRepeatedWork, "small-grid"},
      {"pageable-copy", pageable_copy, kAnything},
      {"no-copy-overlap", no_copy_overlap},
      {"small-copies", small_copies, kRepeatedWork, "host-gaps"},
      {"host-round-trip", host_round_trip, kRepeatedWork, "host-gaps host-sync"},
      {"page-migration", page_migration, kAnything},
      {"launch-bound", launch_bound},
      {"host-gaps", host_gaps, kAnything},
      {"alloc-in-loop", alloc_in_loop, kRepeatedWork, "host-sync"},
      {"allocator-retries", allocator_retries, kRepeatedWork,
       "alloc-in-loop host-sync periodic-stall"},
      {"lazy-loading", lazy_loading, kAnything},
      {"low-occupancy", low_occupancy},
      {"small-grid", small_grid},
      {"periodic-stall", periodic_stall, kSteps},
      {"recompilation", recompilation, kSteps, "lazy-loading"},
      {"compiling", compiling, kOneOffWork},
      {"autotuning", autotuning, kOneOffWork},
      {"no-tensor-cores", no_tensor_cores},
      {"memory-layout", memory_layout},
      {"unfused-attention", unfused_attention},
      {"unfused-optimizer", unfused_optimizer},
      {"unfused-elementwise", unfused_elementwise},
      {"inefficient-kernel", inefficient_kernel},
  });
}();

}  // namespace warptrace
