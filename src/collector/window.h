#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <mutex>
#include <string_view>
#include <vector>

#include "trace/operator_names.h"
#include "trace/spool.h"

namespace warptrace {

// Decides what --delay, --duration, --range and --standby keep. GPU work counts by when it was
// launched, not by when it ran, so the window remembers which correlation ids were handed out while
// it was open. Any thread may call it.
class Window {
 public:
  explicit Window(const CaptureSettings& settings) : settings_(settings) {}

  bool is_about(std::string_view range_name) const {
    return !settings_.range.empty() &&
           (range_name == settings_.range || without_serial_numbers(range_name) == settings_.range);
  }
  bool is_limited() const { return settings_.is_limited(); }
  // It takes no lock, for the sake of a forked child.
  bool is_in_range() const { return open_ranges_ > 0; }
  void range_opened(Time now);
  void range_closed(Time now);

  // To be called as each CUDA call begins, if the settings limit anything.
  void note_call(std::uint32_t correlation, Time now, bool issues_work = false);
  // The times between its openings in which work was launched, without their thread.
  std::vector<Pause> take_pauses();

  void note_capture(bool begins, Time now);

  bool admits_call(std::uint32_t correlation) const;
  bool admits_span(Time start, Time end) const;
  // A range inside a graph capture is kept in any case: replays within the window belong to it.
  bool admits_range(Time start, Time end) const;

  // Whether it is open, or will be within `lead`. Never during a graph capture, which CUPTI's
  // allocations could break.
  bool is_about_to_open(Time now, Time lead) const;
  bool is_over(Time now) const;

 private:
  template <class T>
  struct Interval {
    T first;
    T last;
  };

  Time end_time() const;
  bool is_open(Time now) const;

  const CaptureSettings& settings_;
  mutable std::mutex mutex_;
  std::atomic<int> open_ranges_ = 0;
  int open_captures_ = 0;
  Time capture_start_ = kForever;
  Time first_open_ = kForever;        // with a range: when it was first open after the delay
  std::deque<Interval<Time>> spans_;  // in which the range was open
  std::deque<Interval<std::uint32_t>> ids_;
  std::deque<Interval<Time>> pauses_;
  Time missed_since_ = kForever;
  bool last_call_admitted_ = false;
};

}  // namespace warptrace
