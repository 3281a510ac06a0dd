#pragma once

#include <string>

#include "analysis/diff.h"

namespace warptrace {

// A comparison as the page shows it, in the terminal's words.
std::string comparison_json(const Diff& diff);

}  // namespace warptrace
