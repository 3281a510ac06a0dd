#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "trace/trace.h"

namespace warptrace {

// The value of property::kStall: what a flight recorder took a snapshot for.
struct RecordedStall {
  std::uint32_t pid = 0;
  Interval span;   // in which a step's worth of that process's work ended, or none did
  Time usual = 0;  // a step's median; 0 if no steps are known

  std::string text() const;
};

// Nothing unless the trace is the snapshot of a slow step.
std::optional<RecordedStall> stall_of(const Trace& trace);

}  // namespace warptrace
