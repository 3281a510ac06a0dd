#include "view/track_draft.h"

namespace warptrace {

std::unique_ptr<Lane> index_plot(PlotSteps steps) {
  return std::make_unique<IndexedLane<PlotSteps>>(std::move(steps));
}

TrackDraft TrackDraft::of_spans(Track track, const Table<Derived>& spans) {
  Stacker stacker;
  for (Index row = 0; row < spans.size(); ++row) {
    if (row > 0 && spans[row].depth != spans[row - 1].depth) stacker.start_below();
    stacker.add(row, spans[row].start, spans[row].end);
  }
  track.derived = &spans;
  return of_rows(std::move(track), std::move(stacker), spans,
                 [](const Derived& span) { return span.label; });
}

TrackDraft TrackDraft::of_plot(Track track, PlotSteps steps) {
  TrackDraft draft{std::move(track)};
  if (steps.size() > 0) draft.lanes.push_back(index_plot(std::move(steps)));
  return draft;
}

}  // namespace warptrace
