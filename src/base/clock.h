#pragma once

#include <cstdint>

#include "base/nanoseconds.h"
#include "base/system.h"

namespace warptrace {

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

  Time now() const {
#ifdef __x86_64__
    if (nanoseconds_per_cycle != 0) {
      __extension__ using Wide = unsigned __int128;
      return static_cast<Time>(
          Wide{__builtin_ia32_rdtsc() - cycle_origin} * nanoseconds_per_cycle >> 32);
    }
#endif
    return monotonic_time() - monotonic_origin;
  }
};

}  // namespace warptrace
