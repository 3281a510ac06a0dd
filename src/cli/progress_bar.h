#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

#include "formats/input.h"

namespace warptrace {

// A line on stderr that appears after a second, if that is a terminal, and goes with this object.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  // Starts a step that takes the bar from one share to another, and returns what moves it there.
  Progress step(std::string label, double from, double to);

 private:
  void show();

  std::mutex mutex_;
  std::condition_variable done_changed_;
  bool is_done_ = false;
  std::string label_;
  std::atomic<double> share_ = 0;
  std::thread painter_;
};

}  // namespace warptrace
