#pragma once

#include <optional>
#include <string>
#include <vector>

#include "trace/trace.h"

namespace warptrace {

// A warning's text, if launches that must have run left no work in the trace. `has_work` says for
// each call whether an operation refers to it.
std::optional<std::string> describe_missing_work(const Trace& trace,
                                                 const std::vector<bool>& has_work);

}  // namespace warptrace
