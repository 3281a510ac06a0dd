// The registry of the rules that judge one rank's work.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "analysis/findings/finding.h"

namespace warptrace {

class RuleContext;

// Each is defined in the file of its name.
using RuleFunction = std::optional<Finding>(const RuleContext& context);
RuleFunction same_stream, host_sync, default_stream, event_wait, gpu_full, pageable_copy,
    no_copy_overlap, small_copies, page_migration, launch_bound, host_gaps, alloc_in_loop,
    lazy_loading, low_occupancy, exposed_communication, small_grid;

struct Rule {
  std::string_view id;
  RuleFunction* apply;
  std::string_view suppresses;  // the id of a finding that this one makes needless
};

// A rule that says why kernels did not overlap also explains why a small one ran alone.
inline constexpr auto kRules = std::to_array<Rule>({
    {"same-stream", same_stream, "small-grid"},
    {"host-sync", host_sync, "small-grid"},
    {"default-stream", default_stream, "small-grid"},
    {"event-wait", event_wait, "small-grid"},
    {"gpu-full", gpu_full, "small-grid"},
    {"pageable-copy", pageable_copy},
    {"no-copy-overlap", no_copy_overlap},
    {"small-copies", small_copies},
    {"page-migration", page_migration},
    {"launch-bound", launch_bound},
    {"host-gaps", host_gaps},
    {"alloc-in-loop", alloc_in_loop},
    {"lazy-loading", lazy_loading},
    {"low-occupancy", low_occupancy},
    {"exposed-communication", exposed_communication},
    {"small-grid", small_grid},
});

static_assert(std::ranges::all_of(kRules,
                                  [](const Rule& rule) {
                                    return rule.suppresses.empty() ||
                                           std::ranges::count(kRules, rule.suppresses, &Rule::id) ==
                                               1;
                                  }),
              "a rule suppresses one that does not exist");

}  // namespace warptrace
