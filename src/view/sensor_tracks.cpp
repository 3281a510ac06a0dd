#include "view/sensor_tracks.h"

#include "trace/properties.h"
#include "view/sample_plot.h"

namespace warptrace {
namespace {

constexpr std::array kPlottedBesideWork = {&Sample::utilization, &Sample::power,
                                           &Sample::temperature, &Sample::sm_clock};

}  // namespace

bool is_logged(const Trace& trace, const SampleSeries& series) {
  if (series.empty()) return false;
  return std::ranges::any_of(std::array{series.front(), series.back()}, [&](const Sample* sample) {
    return trace.processes[trace.process_of(*sample)].property(property::kCalls).empty();
  });
}

TrackDrafts draft_sensors(const Trace& trace, const std::vector<SampleSeries>& samples,
                          const TrackDrafts& at_work) {
  TrackDrafts gpus;
  for (Index device = 0; device < samples.size(); ++device) {
    const SampleSeries& series = samples[device];
    if (series.empty()) continue;
    const bool shows_all = trace.operations.empty() || is_logged(trace, series);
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
