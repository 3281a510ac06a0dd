#pragma once

#include <vector>

#include "analysis/telemetry.h"
#include "view/track_draft.h"

namespace warptrace {

// Whether they are a log's or a monitor's, and did not come with a recording.
bool is_logged(const Trace& trace, const SampleSeries& series);

// A log or a monitor's file has a plot for each of its metrics. The samples that come with a
// recording have a few, and only for the GPUs `at_work`.
TrackDrafts draft_sensors(const Trace& trace, const std::vector<SampleSeries>& samples,
                          const TrackDrafts& at_work);

}  // namespace warptrace
