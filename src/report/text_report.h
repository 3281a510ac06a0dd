#pragma once

#include <cstddef>
#include <string>

#include "analysis/report.h"
#include "base/terminal.h"

namespace warptrace {

// What matters most, in 40 lines.
std::string first_screen(const Report& report, TerminalStyle style);

constexpr std::size_t kUsualRows = 10;

// Every GPU, and the `top` rows of each table.
std::string text_report(const Report& report, TerminalStyle style, std::size_t top);

}  // namespace warptrace
