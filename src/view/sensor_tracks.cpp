#include "view/sensor_tracks.h"

#include "trace/properties.h"
#include "view/sample_plot.h"

namespace warptrace {
namespace {

constexpr std::array kPlottedBesideWork = {&Sample::utilization, &Sample::power,
                                           &Sample::temperature, &Sample::sm_clock};

}  // namespace

TrackDrafts draft_sensors(const Trace& trace, const std::vector<SampleSeries>& samples,
                          const TrackDrafts& at_work) {
  const auto is_logged = [&trace](const Sample* sample) {
    return trace.processes[trace.process_of(*sample)].property(property::kCalls).empty();
  };
  TrackDrafts gpus;
  for (Index device = 0; device < samples.size(); ++device) {
    const SampleSeries& series = samples[device];
    if (series.empty()) continue;
    const bool shows_all =
        trace.operations.empty() || is_logged(series.front()) || is_logged(series.back());
    if (!shows_all && !at_work.contains(device)) continue;
    const auto steps = std::make_shared<const SampleSteps>(series);
    std::vector<TrackDraft>& drafts = gpus[device];
    for (const Metric& metric : kMetrics) {
      const bool is_shown =
          shows_all ? !metric.is_limit : std::ranges::count(kPlottedBesideWork, metric.member) > 0;
      const auto has_value = [&](const Sample* sample) { return sample->*metric.member >= 0; };
      if (!is_shown || std::ranges::none_of(series, has_value)) continue;
      drafts.push_back({{.kind = TrackKind::kPlot,
                         .name = std::string(metric.title),
                         .unit = metric.unit,
                         .owner = device}});
      drafts.back().lanes.push_back(
          std::make_unique<IndexedLane<SamplePlot>>(SamplePlot{steps, metric.member}));
    }
  }
  return gpus;
}

}  // namespace warptrace
