#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <utility>

#include "base/clock.h"
#include "collector/call_catalog.h"

namespace warptrace {

// Being called back adds 0.2 us to a launch, which shows in a program that does nothing else. This
// finds a safe moment to stop that: CUPTI loses a thread's later calls if a callback is switched
// off between a call's entry and its exit, so only one thread may have launched, and not just now.
class LaunchStorm {
 public:
  explicit LaunchStorm(const TraceClock& clock) : clock_(clock) {}

  // For the entry and the exit of each launch. It may call switch_callbacks(on).
  void on_launch(const cupti::CallbackData& call, const auto& switch_callbacks) {
    const std::uint32_t thread = thread_handle();
    if (launcher_.load(std::memory_order_relaxed) != thread) {
      if (has_several_.load(std::memory_order_acquire)) return;
      const std::lock_guard lock(mutex_);
      if (std::exchange(has_stopped_, false)) switch_callbacks(true);  // in this very moment
      has_several_ = launcher_ != 0;
      if (has_several_) return;
      launcher_ = thread;
    }
    depth_ += call.site == cupti::kApiEnter ? 1 : -1;
    if (depth_ != 0 || ++launches_ % kLaunchesMeasured != 0) return;
    const Time now = clock_.now();
    if (now - std::exchange(measured_since_, now) > kLaunchesMeasured * kShortestCalmPeriod) return;
    const std::lock_guard lock(mutex_);
    has_stopped_ = !has_several_;
    if (has_stopped_) switch_callbacks(false);
  }

 private:
  static constexpr Time kLaunchesMeasured = 4096;
  static constexpr Time kShortestCalmPeriod = 10 * kMicrosecond;

  const TraceClock& clock_;
  std::mutex mutex_;
  std::atomic<std::uint32_t> launcher_ = 0;
  std::atomic<bool> has_several_ = false;
  bool has_stopped_ = false;

  // For the launcher alone.
  int depth_ = 0;
  Time launches_ = 0;
  Time measured_since_ = -kForever;
};

}  // namespace warptrace
