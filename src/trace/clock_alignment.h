#pragma once

#include <optional>
#include <vector>

#include "base/interval.h"
#include "trace/trace.h"

namespace warptrace {

// When the source's capture began, since 1970. Nothing if its clock is not tied to the wall clock.
std::optional<Time> wall_start(const Identity& identity);

// One clock for sources that each have their own.
struct ClockAlignment {
  std::vector<Time> shifts;  // what to add to each source's times
  Time origin = 0;           // the earliest start of a capture
  Time wall_origin = 0;      // wall-clock time at time 0
};

// Goes by the wall clock. A source without one starts when the earliest of the others does.
ClockAlignment align_clocks(const std::vector<Identity>& sources);

// The sum, held within the usable times.
Time shifted(Time time, Time shift);
// An open end stays open.
Interval shifted(Interval span, Time shift);

// When the first of its sources began, since 1970.
std::optional<Time> wall_start(const Trace& trace);

}  // namespace warptrace
