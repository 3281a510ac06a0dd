#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "trace/trace.h"

namespace warptrace {

// Something that was dropped, cut, guessed or unsupported. docs/report.md lists the ids.
struct Warning {
  std::string id;
  std::string message;
};

constexpr std::string_view kWallClockCaveat =
    "Hosts agree to about 1 ms with NTP on a local network, and by chance without it, so trust "
    "start times no further. Durations, shares and the slowest rank do not depend on it.";

// Both need the whole trace, before any selection.
std::vector<Warning> find_warnings(const Trace& trace);
bool is_complete(const Trace& trace);

// Makes them part of the trace, so that find_warnings() and all exports have them.
void add_notices(Trace& trace, const std::vector<Warning>& warnings);

// Whether any of them says that events are missing or wrong, so that "nothing found" proves
// nothing.
bool has_doubtful_data(const std::vector<Warning>& warnings);

}  // namespace warptrace
