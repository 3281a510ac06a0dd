#pragma once

#include <optional>
#include <string>

#include "base/terminal.h"
#include "debug/crash/crash.h"

namespace warptrace {

std::string crash_as_text(const Crash& crash, TerminalStyle style);

// One line. Without a crash, the keys are there and null. `was_checked`: a fault would have shown.
std::string crash_as_json(const std::optional<Crash>& found, bool was_checked, int exit_status);

}  // namespace warptrace
