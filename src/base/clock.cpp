#include "base/clock.h"

#include <cmath>
#include <utility>

namespace warptrace {
namespace {

struct Reading {
  Time monotonic = 0;
  std::uint64_t cycles = 0;
};

std::uint64_t read_cycles() {
#ifdef __x86_64__
  return __builtin_ia32_rdtsc();
#else
  return 0;
#endif
}

// The tightest of several tries, since any one of them may be interrupted.
Reading read_both_clocks() {
  Reading best;
  std::uint64_t best_spread = UINT64_MAX;
  for (int attempt = 0; attempt < 16; ++attempt) {
    const std::uint64_t before = read_cycles();
    const Time monotonic = monotonic_time();
    const std::uint64_t spread = read_cycles() - before;
    if (spread < best_spread) {
      best_spread = spread;
      best = {.monotonic = monotonic, .cycles = before + spread / 2};
    }
  }
  return best;
}

}  // namespace

TraceClock TraceClock::start() {
  const Reading origin = read_both_clocks();
  return {.wall_origin = wall_time() - (monotonic_time() - origin.monotonic),
          .monotonic_origin = origin.monotonic,
          .cycle_origin = origin.cycles};
}

void TraceClock::calibrate() {
  const bool uses_cycles = cycle_origin != 0 && cycle_counter_is_reliable();
  if (uses_cycles) sleep_for(monotonic_origin + 10 * kMillisecond - monotonic_time());
  const TraceClock before = std::exchange(*this, start());
  if (!uses_cycles) return;
  const double rate = static_cast<double>(monotonic_origin - before.monotonic_origin) /
                      static_cast<double>(cycle_origin - before.cycle_origin);
  nanoseconds_per_cycle = static_cast<std::uint64_t>(std::ldexp(rate, 32));
}

}  // namespace warptrace
