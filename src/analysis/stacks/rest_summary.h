#pragma once

#include <optional>

#include "analysis/trace_view.h"

namespace warptrace {

// The time in which the program had nothing to do, as HostRests finds it.
struct RestSummary {
  Time length = 0;  // in the steps if there are any, and else between the first and last launch
  bool is_asleep = false;  // or else it waits for input
  LineShare where;

  bool is_first_of(const std::vector<LineShare>& places) const {
    return !places.empty() && places.front().is_same_line(where);
  }
};

std::optional<RestSummary> summarize_rests(const TraceView& view);

}  // namespace warptrace
