#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "analysis/collectives/rank_outline.h"
#include "analysis/findings/finding.h"
#include "analysis/loop_summary.h"
#include "analysis/memory/memory_summary.h"
#include "analysis/stacks/rest_summary.h"
#include "analysis/trace_view.h"

namespace warptrace {

struct Findings {
  std::vector<Finding> list;  // in no particular order
  // Of one rank: those that are left out only as symptoms of a wait for the GPU.
  std::vector<Finding> laid_bare;
  // By which share of the run the replay of the unchanged program misses its recorded end. Nothing
  // if it cannot be replayed.
  std::optional<double> model_error;
  // The GPUs with only one rank's work on each, which differs from the
  // report's if ranks share a GPU. A rank of which work is left out cannot be compared.
  std::vector<DeviceSummary> rank_devices;
  std::optional<LoopSummary> loop;  // of several ranks, the one that sets the pace
  std::optional<RestSummary> rest;  // of several ranks, the sum
  RankOutlines outlines;

  // Adds those of another rank or file.
  void add(Findings more);
};

// Applies all rules. Each rank of a job is judged by itself, just as its own file would be.
// `devices` are the view's, with their idle causes, and `in_steps` the same during its steps.
// The outlines have the collectives that start in `own`.
Findings find_findings(const TraceView& view, Interval own,
                       const std::vector<DeviceSummary>& devices,
                       const std::vector<DeviceSummary>& in_steps);

// The rule that needs only samples.
std::optional<Finding> throttled(const TraceView& view, const std::vector<DeviceSummary>& devices);

// The rule about a GPU's memory, which all ranks on it share.
std::optional<Finding> memory_leak(const TraceView& view, const MemorySummary& memory);

}  // namespace warptrace
