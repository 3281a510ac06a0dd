#include "view/sample_plot.h"

#include "trace/clock_alignment.h"

namespace warptrace {

SampleSteps::SampleSteps(const SampleSeries& series) {
  // Of several at one time, the last counts.
  const auto set = [this](Time time, const Sample* sample) {
    if (steps.empty() || steps[steps.size() - 1].time < time) steps.push_back({time, sample});
    steps[steps.size() - 1].sample = sample;
  };
  const Time period = period_of(series);
  for (std::size_t index = 0; index < series.size(); ++index) {
    const Sample* sample = series[index];
    set(sample->time, sample);
    set(shifted(sample->time, hold_time(series, index, period)), nullptr);
  }
}

}  // namespace warptrace
