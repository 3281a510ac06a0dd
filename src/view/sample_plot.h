// The plots of a GPU's sensors. They read their values from the trace and share their times, so a
// long log is not copied once for each metric.
#pragma once

#include <cstdint>
#include <memory>

#include "analysis/telemetry.h"
#include "view/lane.h"

namespace warptrace {

// Each holds until the next. The last only marks the end.
struct SampleSteps {
  struct Step {
    Time time;
    const Sample* sample;  // null where the log pauses
  };

  explicit SampleSteps(const SampleSeries& series);

  Table<Step> steps;
};

// The slices of an IndexedLane. Where a value is unknown, or the log pauses, the plot is empty.
struct SamplePlot {
  static constexpr bool kIsPlot = true;

  std::shared_ptr<const SampleSteps> shared;  // of at least one sample
  std::int32_t Sample::* metric;

  Index size() const { return static_cast<Index>(shared->steps.size() - 1); }
  static Index row_at(Index index) { return index; }
  Slice at(Index index) const {
    const auto [time, sample] = shared->steps[index];
    const std::optional<double> value =
        sample == nullptr ? std::nullopt : from_thousandths(sample->*metric);
    return {time, shared->steps[index + 1].time,
            static_cast<float>(value.value_or(PlotSteps::kNoValue))};
  }
};

}  // namespace warptrace
