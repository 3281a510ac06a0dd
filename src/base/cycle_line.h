#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "base/clock_pair.h"
#include "base/nanoseconds.h"

namespace warptrace {

// Turns the cycle counter into the monotonic clock.
struct CycleLine {
  std::uint64_t cycles = 0;
  Time time = 0;           // at that count
  std::uint64_t rate = 0;  // nanoseconds per cycle, times 2^32

  Time at(std::uint64_t count) const {
    __extension__ using Wide = __int128;
    return time + static_cast<Time>(Wide{static_cast<std::int64_t>(count - cycles)} * rate >> 32);
  }

  // Goes on from this one without a step, towards the clock that was read with the counter (the
  // pairs' first) at those two moments.
  CycleLine steered(ClockPair earlier, ClockPair now, bool may_jump) const;
};

// One thread stores, and any load without ever waiting for it.
class alignas(64) SharedCycleLine {
 public:
  CycleLine load() const {
    for (;;) {
      const std::uint64_t version = version_.load(std::memory_order_acquire);
      const Slot& slot = slots_[version % 2];
      const CycleLine line{slot.cycles.load(std::memory_order_acquire),
                           slot.time.load(std::memory_order_acquire),
                           slot.rate.load(std::memory_order_acquire)};
      if (version_.load(std::memory_order_relaxed) == version) return line;
    }
  }

  void store(const CycleLine& line) {
    Slot& slot = slots_[(version_ + 1) % 2];
    slot.cycles = line.cycles;
    slot.time = line.time;
    slot.rate = line.rate;
    ++version_;
  }

 private:
  struct Slot {
    std::atomic<std::uint64_t> cycles = 0;
    std::atomic<Time> time = 0;
    std::atomic<std::uint64_t> rate = 0;
  };

  std::atomic<std::uint64_t> version_ = 0;
  std::array<Slot, 2> slots_;
};

}  // namespace warptrace
