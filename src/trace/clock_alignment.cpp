#include "trace/clock_alignment.h"

#include <algorithm>

namespace warptrace {

Time shifted(Time time, Time shift) {
  const auto usable = [](Time value) { return std::clamp(value, 1 - kForever, kForever - 1); };
  return usable(usable(time) + usable(shift));
}

Interval shifted(Interval span, Time shift) {
  const auto moved = [shift](Time time) {
    return time == kForever || time == -kForever ? time : shifted(time, shift);
  };
  return {moved(span.start), moved(span.end)};
}

std::optional<Time> wall_start(const Identity& identity) {
  // No capture lasts 30 years, so a clock that shows more counts from 1970 by itself.
  constexpr Time kYear2001 = 1'000'000'000 * kSecond;
  if (identity.wall_origin <= 0 && identity.start < kYear2001) return std::nullopt;
  return shifted(identity.start, identity.wall_origin);
}

std::optional<Time> wall_start(const Trace& trace) {
  std::optional<Time> first;
  for (const Process& process : trace.processes) {
    if (const auto start = wall_start(process.identity))
      first = std::min(first.value_or(*start), *start);
  }
  return first;
}

ClockAlignment align_clocks(const std::vector<Identity>& sources) {
  ClockAlignment alignment;
  if (sources.empty()) return alignment;
  const Identity& first = *std::ranges::min_element(
      sources, {}, [](const Identity& source) { return wall_start(source).value_or(kForever); });
  alignment.origin = shifted(first.start, 0);
  alignment.wall_origin = first.wall_origin;
  for (const Identity& source : sources) {
    alignment.shifts.push_back(wall_start(source)
                                   ? shifted(source.wall_origin, -shifted(first.wall_origin, 0))
                                   : shifted(alignment.origin, -shifted(source.start, 0)));
  }
  return alignment;
}

}  // namespace warptrace
