#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/interval.h"

namespace warptrace {

struct TimedStep : Interval {
  std::uint64_t number = 0;  // from 1, among the steady steps
};

// When each step took place, from the trace's origin, in bounded memory. Of very many it keeps the
// slowest of each run of stride() steps.
class StepTimes {
 public:
  static constexpr std::size_t kMaxKept = 8192;

  // In order. `median` is that of the steps around it, as far as it is known.
  void add(Interval step, Time median);
  void shift(Time by);

  const std::vector<TimedStep>& kept() const { return kept_; }
  std::uint64_t stride() const { return stride_; }
  // One whose length is the median, or nearest to it.
  std::optional<TimedStep> typical(Time median) const;

 private:
  void keep(TimedStep step);

  std::vector<TimedStep> kept_;
  std::vector<TimedStep> medians_;  // which the slowest would push out
  std::uint64_t count_ = 0;
  std::uint64_t stride_ = 1;
};

}  // namespace warptrace
