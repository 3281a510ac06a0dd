#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <future>
#include <vector>

#include "base/interruption.h"

namespace warptrace {

// State that a thread writes all the time must not share a line with what another one reads.
constexpr std::size_t kCacheLine = 64;

// Runs the tasks on two threads, starting them in order, so put the longest first. More threads
// would make the peak of memory depend on the machine.
inline void run_in_parallel(const std::vector<std::function<void()>>& tasks) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&, flag = interrupt_flag()] {
    const InterruptibleScope scope(flag);
    for (std::size_t index = next++; index < tasks.size(); index = next++) {
      throw_if_interrupted();
      tasks[index]();
    }
  };
  auto other = std::async(work);
  work();
  other.get();
}

}  // namespace warptrace
