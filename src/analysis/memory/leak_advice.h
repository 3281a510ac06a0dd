#pragma once

#include <string>
#include <vector>

#include "analysis/memory/holdings.h"
#include "analysis/trace_view.h"

namespace warptrace {

// What to say of memory that is kept, whether or not it has run out yet.
struct LeakAdvice {
  bool is_of_activations = false;  // kept for a backward pass that never comes
  std::string fix;
};

// `kept` are judged, and not empty.
LeakAdvice advise_on_leak(const TraceView& view, const std::vector<Holding>& kept,
                          bool replaces_blocks);

}  // namespace warptrace
