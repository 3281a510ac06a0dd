#include "analysis/steps/step_times.h"

#include <algorithm>
#include <utility>

#include "trace/clock_alignment.h"

namespace warptrace {

void StepTimes::add(Interval step, Time median) {
  const TimedStep numbered{step, ++count_};
  if (duration(step) == median && medians_.size() < kMaxKept &&
      (medians_.empty() || duration(medians_.back()) != median))
    medians_.push_back(numbered);
  keep(numbered);
  if (kept_.size() <= kMaxKept) return;
  stride_ *= 2;
  for (const TimedStep& earlier : std::exchange(kept_, {})) keep(earlier);
}

void StepTimes::keep(TimedStep step) {
  if (kept_.empty() || (kept_.back().number - 1) / stride_ != (step.number - 1) / stride_) {
    kept_.push_back(step);
  } else if (duration(step) > duration(kept_.back())) {
    kept_.back() = step;
  }
}

void StepTimes::shift(Time by) {
  for (std::vector<TimedStep>* steps : {&kept_, &medians_}) {
    for (TimedStep& step : *steps) step = {shifted(step, by), step.number};
  }
}

std::optional<TimedStep> StepTimes::typical(Time median) const {
  const std::vector<TimedStep>& candidates = stride_ == 1 ? kept_ : medians_;
  const auto nearest = std::ranges::min_element(candidates, {}, [median](const TimedStep& step) {
    return std::abs(duration(step) - median);
  });
  return nearest == candidates.end() ? std::nullopt : std::optional(*nearest);
}

}  // namespace warptrace
