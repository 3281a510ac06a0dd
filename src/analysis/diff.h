#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/report.h"

namespace warptrace {

// One part of the span, in both runs.
struct Change {
  std::string kind;  // "kernel", "overlap", "copies" or "idle"
  std::string name;
  std::optional<Time> before;  // nothing for a kernel that this run does not have
  std::optional<Time> after;
  bool within_noise = false;

  Time delta() const { return after.value_or(0) - before.value_or(0); }
};

// A line's GPU time and the idle time that it causes, in both runs.
struct LineChange : SourceLine {
  std::optional<Time> before;  // nothing for a line that this run does not have
  std::optional<Time> after;

  Time delta() const { return after.value_or(0) - before.value_or(0); }
};

struct Iterations {
  std::string range;
  std::uint64_t before = 0;
  std::uint64_t after = 0;
};

struct SetupDifference {
  std::string what;
  std::string before;
  std::string after;
};

// A mean over the GPUs of each run, such as that of their mean power.
struct ReadingChange {
  std::string key;  // "mean_power_w"
  std::string title;
  std::string_view unit;
  double before = 0;
  double after = 0;
};

// The mean step of two runs that both have steps. The changes are means over the GPUs.
struct StepDiff {
  StepSummary before;
  StepSummary after;
  Time noise = 0;  // by how much the two means may differ by chance
  std::vector<Change> changes;
  Time start_up_before = 0;
  Time start_up_after = 0;
  std::vector<LineChange> lines;
};

// Live bytes, unless one of the runs shows only the size of a pool: then all that CUDA handed out.
struct PeakMemory {
  std::uint64_t before = 0;
  std::uint64_t after = 0;
};

// Times are means over a run's GPUs, and per iteration if `iterations` is set. The changes add up
// to the change in span exactly.
struct Diff {
  bool compares_work = true;  // otherwise only the readings, and the spans are the time sampled
  Time span_before = 0;
  Time span_after = 0;
  std::optional<Iterations> iterations;
  std::vector<Change> changes;    // largest first
  std::vector<LineChange> lines;  // likewise; empty unless both runs have stacks
  std::vector<ReadingChange> readings;
  std::vector<std::string> findings_fixed;
  std::vector<std::string> findings_introduced;
  std::vector<SetupDifference> setup;
  std::vector<Warning> warnings;
  std::optional<StepDiff> steps;
  std::optional<RunFailure> failure_before;
  std::optional<RunFailure> failure_after;
  std::optional<PeakMemory> peak_memory;
};

// Both must have GPU work, or both samples.
Diff compare(const Report& before, const Report& after);

}  // namespace warptrace
