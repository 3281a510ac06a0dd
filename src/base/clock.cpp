#include "base/clock.h"

#include <cmath>
#include <utility>

#include "base/clock_pair.h"

namespace warptrace {

TraceClock TraceClock::start() {
  const auto [cycles, origin] = read_together(read_cycles, monotonic_time);
  const auto [later, wall] = read_together(monotonic_time, wall_time);
  return {.wall_origin = wall - (later - origin),
          .monotonic_origin = origin,
          .cycle_origin = static_cast<std::uint64_t>(cycles)};
}

void TraceClock::calibrate() {
  const bool uses_cycles = cycle_counter_is_reliable();
  if (uses_cycles) sleep_for(monotonic_origin + 10 * kMillisecond - monotonic_time());
  const TraceClock before = std::exchange(*this, start());
  if (!uses_cycles) return;
  const double rate = static_cast<double>(monotonic_origin - before.monotonic_origin) /
                      static_cast<double>(cycle_origin - before.cycle_origin);
  nanoseconds_per_cycle = static_cast<std::uint64_t>(std::ldexp(rate, 32));
}

void TraceClock::steer(bool may_jump) const {
  static ClockPair last;
  if (nanoseconds_per_cycle == 0 || (!may_jump && monotonic_time() - last.second < kSecond)) return;
  if (last.second == 0) last = {static_cast<std::int64_t>(cycle_origin), monotonic_origin};
  const ClockPair pair = read_together(read_cycles, monotonic_time);
  steered_line.store(line().steered(std::exchange(last, pair), pair, may_jump));
}

void TraceClock::restart() {
  nanoseconds_per_cycle = std::exchange(*this, start()).nanoseconds_per_cycle;
}

}  // namespace warptrace
