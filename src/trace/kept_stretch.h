#pragma once

#include <algorithm>

#include "trace/batch.h"

namespace warptrace {

// Says which time a flight recorder keeps: the last stretch of GPU work, and any silence after it.
// A job that has hung for longer than the stretch thus still shows what it did before.
class KeptStretch {
 public:
  explicit KeptStretch(Time length) : length_(length) {}

  void add(const Batch& batch) {
    Time newest = last_work_;
    for (const Operation& operation : batch.operations) newest = std::max(newest, operation.end);
    if (last_work_ != -kForever && newest - last_work_ > 2 * kSecond)
      last_silence_ = {last_work_, newest};
    last_work_ = newest;
  }

  Time last_work() const { return last_work_; }

  Time start(Time now) const {
    if (length_ == kForever) return -kForever;
    return (last_work_ == -kForever ? now : std::max(last_work_, now - kLongestKeptSilence)) -
           length_;
  }

  // The same, but with what came before a silence that has just ended, for that one's snapshot.
  Time start_of_wanted(Time now) const {
    const bool is_fresh =
        now - last_silence_.end < 3 * kSecond / 2 && duration(last_silence_) < kLongestKeptSilence;
    return is_fresh && length_ != kForever ? last_silence_.start - length_ : start(now);
  }

 private:
  static constexpr Time kLongestKeptSilence = 3600 * kSecond;

  Time length_;
  Time last_work_ = -kForever;
  Interval last_silence_{-kForever, -kForever};
};

}  // namespace warptrace
