#include "cli/timeline_run.h"

#include "base/terminal.h"
#include "base/text.h"
#include "base/units.h"
#include "view/overview.h"

namespace warptrace {

Report& TimelineRun::analysed(Depth depth) {
  return report ? *report : report.emplace(make_report(*view, depth));
}

void TimelineRun::settle_on_typical_step(const Selection& selection) {
  constexpr std::uint64_t kMostBytes = 16 << 20;  // of events, which is about what a page holds
  if (!parts || !report) return;
  const std::optional<LoopSummary>& loop = report->loop;
  const std::optional<TimedStep> step =
      loop ? loop->times.typical(loop->steps.median) : std::nullopt;
  const std::optional<Interval> around =
      step ? parts->window_around(*step, kMostBytes) : std::nullopt;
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

TimelineRun load_timeline(const FileArguments& arguments, const TraceFiles& files, Depth depth,
                          ProgressBar& bar, double share, int runs) {
  const Selection& selection = arguments.selection;
  const Loader loader = loader_with(bar, share, MemoryLimit::kForTimeline * runs);
  try {
    return {loader.view_with_report(files, selection, depth, SharedGpus::kOnceForEachFile), nullptr,
            arguments.title()};
  } catch (const OverMemoryLimit&) {
    TimelineRun run{
        .parts = loader.open_in_pieces(files), .title = arguments.title(), .held = Held::kOverview};
    if (!run.parts) throw;
    Overview overview(overlap(run.parts->recording().extent(), {selection.from, selection.to}));
    run.report = run.parts->report(selection, depth, bar.step("making an overview", 0, share),
                                   [&](const Piece& piece) { overview.add(piece); });
    run.view = std::make_unique<const TraceView>(std::move(overview).finish());
    return run;
  }
}

void write_page(OutputFile& out, const std::string& name, const std::string& page) {
  out.write(page);
  out.commit();
  if (name != "-") tell_user(concat("wrote ", name, " (", format_bytes(page.size()), ")"));
}

}  // namespace warptrace
