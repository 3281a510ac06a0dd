#pragma once

#include "protocol/facts.h"

namespace warptrace::probe {

constexpr std::string_view kTrialFlag = "--try-driver";

// Starts CUDA in a child, which may hang or crash without harm to us.
facts::Trial try_driver_in_child(int seconds);

// The child's side. It prints what it knows after each step, since it may not survive the next.
void try_driver_here();

}  // namespace warptrace::probe
