#pragma once

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>

#include "base/nanoseconds.h"

namespace warptrace {

// Returns whether `is_done` came true in time. Unlike wait_for, it takes kForever.
template <class Predicate>
bool wait_until(std::condition_variable& changed, std::unique_lock<std::mutex>& lock, Time timeout,
                const Predicate& is_done) {
  // A second at a time: the clock cannot add kForever, and a missed wake-up is then only a delay.
  for (; timeout > kSecond; timeout -= kSecond) {
    if (changed.wait_for(lock, std::chrono::seconds(1), is_done)) return true;
  }
  return changed.wait_for(lock, std::chrono::nanoseconds(std::max<Time>(timeout, 0)), is_done);
}

}  // namespace warptrace
