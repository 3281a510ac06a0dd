#include "cli/comparison.h"

#include "base/text.h"

namespace warptrace {

std::array<FileArguments, 2> split_comparison(const FileArguments& both, std::string_view usage) {
  if (both.names.size() != 2) throw Error("diff needs two traces", concat("Write: ", usage));
  return {FileArguments{{both.names[0]}, both.fields, both.selection},
          FileArguments{{both.names[1]}, both.fields, both.selection}};
}

TimelineRun load_compared_timeline(const FileArguments& run, const TraceFiles& files) {
  return naming_run(run, [&] {
    ProgressBar bar;
    TimelineRun loaded = load_timeline(loader_with(bar, 0.7, 2 * MemoryLimit::kForTimeline), files,
                                       run.selection, Depth::kCauses);
    bar.step("analysing", 0.7, 0.7);
    loaded.analysed(Depth::kCauses);
    loaded.title = run.names.front();  // the two often differ only in their folders
    return loaded;
  });
}

}  // namespace warptrace
