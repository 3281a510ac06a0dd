#pragma once

#include <cstdint>

#include "base/cycle_counter.h"
#include "base/cycle_line.h"
#include "base/system.h"

namespace warptrace {

inline SharedCycleLine steered_line;

// The clock of one recording: nanoseconds since it began, the same in every process on the
// machine, and never stepped. It reads the CPU's cycle counter where that is reliable, because
// CUPTI asks for the time several times per launch, on the program's own threads.
struct TraceClock {
  Time wall_origin = 0;
  Time monotonic_origin = 0;
  std::uint64_t cycle_origin = 0;
  std::uint64_t nanoseconds_per_cycle = 0;  // times 2^32; 0 selects the monotonic clock

  // A clock that starts now.
  static TraceClock start();

  // Starts again from now, on the cycle counter, whose rate it measures over the time since
  // start(). It waits if that was under 10 ms ago, so do other set-up work in between.
  void calibrate();

  // Starts again from now, at the same rate.
  void restart();

  // A measured rate is off by a second in a day, and the system's time is being corrected too. This
  // keeps all of this process's clocks with the system's, if one thread calls it every few seconds.
  // Only with `may_jump` can it go backwards, so that is for a process that has yet to read them.
  void steer(bool may_jump = false) const;

  Time now() const {
    if (nanoseconds_per_cycle != 0) return line().at(read_cycles()) - monotonic_origin;
    return monotonic_time() - monotonic_origin;
  }

  CycleLine line() const {
    const CycleLine steered = steered_line.load();
    return steered.rate != 0 ? steered
                             : CycleLine{cycle_origin, monotonic_origin, nanoseconds_per_cycle};
  }
};

}  // namespace warptrace
