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
  if (timeout < kForever / 2)
    return changed.wait_for(lock, std::chrono::nanoseconds(std::max<Time>(timeout, 0)), is_done);
  changed.wait(lock, is_done);
  return true;
}

}  // namespace warptrace
