#include "cli/comparison.h"

#include "base/text.h"

namespace warptrace {

std::array<FileArguments, 2> split_comparison(const FileArguments& both, std::string_view usage) {
  if (both.names.size() != 2) throw Error("diff needs two traces", concat("Write: ", usage));
  return {FileArguments{{both.names[0]}, both.fields, both.selection},
          FileArguments{{both.names[1]}, both.fields, both.selection}};
}

void require_work(const FileArguments& run, const Report& report) {
  if (!report.devices.empty() || is_about_samples(report)) return;
  const std::string cause = run.names.front() + " has no GPU work to compare";
  if (run.selection.is_everything()) throw Error(cause, "warptrace report says why.");
  throw Error(concat(cause, " ", describe_selection(run.selection)),
              "warptrace report shows when its work ran.");
}

Diff compare_runs(const std::array<FileArguments, 2>& runs, const Report& before,
                  const Report& after, bool needs_work) {
  require_work(runs[0], before);
  require_work(runs[1], after);
  Diff diff = compare(before, after);
  if (diff.compares_work || (!diff.readings.empty() && !needs_work)) return diff;
  throw Error(
      runs[before.devices.empty() ? 0 : 1].names.front() + " has no GPU work to compare",
      needs_work ? "--fail-above judges the GPU's work." : "Nor do both have the same readings.");
}

TimelineRun load_compared_timeline(const FileArguments& run, const TraceFiles& files) {
  return naming_run(run, [&] {
    ProgressBar bar;
    TimelineRun loaded = load_timeline(run, files, Depth::kCauses, bar, 0.7, 2);
    bar.step("analysing", 0.7, 0.7);
    loaded.analysed(Depth::kCauses);
    loaded.title = run.names.front();  // the two often differ only in their folders
    return loaded;
  });
}

}  // namespace warptrace
