#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/nanoseconds.h"

namespace warptrace {

// How often each of a framework's operators ran, and for how long. There are many more runs than
// launches, so they are only added up. Any threads may use it without a lock.
class OperatorLog {
 public:
  struct Operator {
    const std::string name;
    std::atomic<std::uint64_t> count = 0;
    std::atomic<Time> host_time = 0;
  };

  // It lasts as long as the process. Past a limit, all new names share one.
  Operator& named(std::string_view name);

  // Calls visit(operator, count, host time) for those that ran since the last call.
  void drain(const auto& visit) {
    for (std::atomic<Operator*>& slot : slots_) {
      if (Operator* known = slot.load(std::memory_order_acquire)) take(*known, visit);
    }
    take(others_, visit);
  }

 private:
  static constexpr std::size_t kMaxNames = 2048;

  static void take(Operator& known, const auto& visit) {
    if (known.host_time.load(std::memory_order_relaxed) != 0)
      visit(known, known.count.exchange(0), known.host_time.exchange(0));
  }

  std::array<std::atomic<Operator*>, 2 * kMaxNames> slots_{};
  std::atomic<std::size_t> names_ = 0;
  Operator others_{"(other operators)"};
};

}  // namespace warptrace
