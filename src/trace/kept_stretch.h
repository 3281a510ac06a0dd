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
    if (last_work_ != -kForever && newest - last_work_ > 2 * kSecond) resumed_ = newest;
    last_work_ = newest;
  }

  Time last_work() const { return last_work_; }

  Time start(Time now) const {
    constexpr Time kLongestKeptSilence = 3600 * kSecond;
    if (length_ == kForever) return -kForever;
    return (last_work_ == -kForever ? now : std::max(last_work_, now - kLongestKeptSilence)) -
           length_;
  }

  // The start of a silence that has just ended is still wanted, for its snapshot.
  bool has_just_resumed(Time now) const { return now - resumed_ < 3 * kSecond / 2; }

 private:
  Time length_;
  Time last_work_ = -kForever;
  Time resumed_ = -kForever;
};

}  // namespace warptrace
