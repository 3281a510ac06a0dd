#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/nanoseconds.h"

namespace warptrace {

// How often each of a framework's operators ran, and for how long. There are many more runs than
// launches, so they are only added up.
class OperatorLog {
 public:
  struct Operator {
    const std::string name;
    std::atomic<std::uint64_t> count = 0;
    std::atomic<Time> host_time = 0;
    // For the thread that drains: recent sums, beside `calls_`.
    double usual_count = 0;
    double usual_time = 0;
  };

  struct Runs {
    Operator* of;
    std::uint64_t count;
    Time host_time;
  };

  // For any thread, without a lock. It lasts as long as the process. Past a limit, all new names
  // share one.
  Operator& named(std::string_view name);

  // The rest is for one thread.

  // Those since the last call.
  std::vector<Runs> drain();
  // Notes that those runs went with so many launches and copies.
  void note_usual(const std::vector<Runs>& runs, std::uint64_t calls);
  // The runs that usually go with so many.
  std::vector<Runs> estimate(std::uint64_t calls);

 private:
  static constexpr std::size_t kMaxNames = 2048;

  std::vector<Operator*> all();

  std::array<std::atomic<Operator*>, 2 * kMaxNames> slots_{};
  std::atomic<std::size_t> names_ = 0;
  Operator others_{"(other operators)"};
  double calls_ = 0;
};

}  // namespace warptrace
