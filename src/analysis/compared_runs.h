// Compares two runs, or says by name why they cannot be compared.
#pragma once

#include <string>

#include "analysis/diff.h"
#include "analysis/selection.h"

namespace warptrace {

struct ComparedRun {
  const std::string& name;
  const Selection& selection;
  const Report& report;
};

// Throws Error if it has neither GPU work nor samples.
void require_work(const ComparedRun& run);

// Throws Error if they have nothing in common, or with `needs_work` only readings.
Diff compare_runs(const ComparedRun& before, const ComparedRun& after, bool needs_work = false);

}  // namespace warptrace
