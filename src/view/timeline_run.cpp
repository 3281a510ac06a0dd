#include "view/timeline_run.h"

#include "view/overview.h"

namespace warptrace {

Report& TimelineRun::analysed(Depth depth) {
  return report ? *report : report.emplace(make_report(*view, depth));
}

void TimelineRun::settle_on_typical_step(const Selection& selection) {
  constexpr std::uint64_t kEventBytesPerSlice = 40;
  if (!parts || !report) return;
  const std::optional<TimedStep> step = report->loop ? report->loop->typical_step() : std::nullopt;
  const std::optional<Interval> around =
      step ? parts->window_around(*step, kEventBytesPerSlice * page_limits.slices) : std::nullopt;
  const Interval window = overlap(around.value_or(kNoTime), {selection.from, selection.to});
  std::optional<Trace> part = around ? parts->read(window) : std::nullopt;
  if (!part) {
    report->warnings.push_back(
        {"overview",
         "The page's timeline is an overview: each block is as long as its stream was busy around "
         "then. For single kernels, use warptrace view, or --from and --to."});
    return;
  }
  held = Held::kPart;
  view = std::make_unique<const TraceView>(*std::move(part),
                                           Selection{window.start, window.end, selection.range});
  report->warnings.push_back(
      {"timeline-part",
       "The recording is too large to hold, so the page's timeline, gaps and flame graph have only "
       "the time around a typical step. For the rest, use warptrace view, or --from and --to."});
}

TimelineRun load_timeline(const Loader& loader, const TraceFiles& files, const Selection& selection,
                          Depth depth) {
  const HtmlLimits page_limits = HtmlLimits().within(loader.limit());
  try {
    return {loader.view_with_report(files, selection, depth, SharedGpus::kOnceForEachFile), nullptr,
            files.title, Held::kAll, page_limits};
  } catch (const OverMemoryLimit&) {
    TimelineRun run{.parts = loader.open_in_pieces(files),
                    .title = files.title,
                    .held = Held::kOverview,
                    .page_limits = page_limits};
    if (!run.parts) throw;
    Overview overview(overlap(run.parts->recording().extent(), {selection.from, selection.to}));
    run.report = run.parts->report(selection, depth, loader.step("making an overview", 0, 1),
                                   [&](const Piece& piece) { overview.add(piece); });
    run.view = std::make_unique<const TraceView>(std::move(overview).finish());
    return run;
  }
}

}  // namespace warptrace
