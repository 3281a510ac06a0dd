#include "cli/timeline_run.h"

#include "view/overview.h"

namespace warptrace {

TimelineRun load_timeline(const TraceFiles& files, const Selection& selection, Depth depth,
                          ProgressBar& bar, double share) {
  const Loader loader = loader_with(bar, share, MemoryLimit::kForTimeline);
  try {
    return {loader.view_with_report(files, selection, depth)};
  } catch (const OverMemoryLimit&) {
    TimelineRun run{.parts = loader.open_in_pieces(files)};
    if (!run.parts) throw;
    Overview overview(overlap(run.parts->recording().extent(), {selection.from, selection.to}));
    run.report = run.parts->report(selection, depth, bar.step("making an overview", 0, share),
                                   [&](const Piece& piece) { overview.add(piece); });
    run.view = std::make_unique<const TraceView>(std::move(overview).finish());
    return run;
  }
}

}  // namespace warptrace
