#pragma once

#include <string>

#include "analysis/diff.h"
#include "base/terminal.h"

namespace warptrace {

std::string text_diff(const Diff& diff, TerminalStyle style);

// Scripts depend on these keys: add to them, but never rename or remove one.
std::string json_diff(const Diff& diff);

}  // namespace warptrace
