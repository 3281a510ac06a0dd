#include "analysis/compared_runs.h"

#include "base/text.h"

namespace warptrace {

void require_work(const ComparedRun& run) {
  if (!run.report.devices.empty() || is_about_samples(run.report)) return;
  const std::string cause = run.name + " has no GPU work to compare";
  if (run.selection.is_everything()) throw Error(cause, "warptrace report says why.");
  throw Error(concat(cause, " ", describe_selection(run.selection)),
              "warptrace report shows when its work ran.");
}

Diff compare_runs(const ComparedRun& before, const ComparedRun& after, bool needs_work) {
  require_work(before);
  require_work(after);
  Diff diff = compare(before.report, after.report);
  if (diff.compares_work || (!diff.readings.empty() && !needs_work)) return diff;
  throw Error(
      (before.report.devices.empty() ? before : after).name + " has no GPU work to compare",
      needs_work ? "--fail-above judges the GPU's work." : "Nor do both have the same readings.");
}

}  // namespace warptrace
