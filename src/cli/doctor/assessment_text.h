#pragma once

#include <string>

#include "base/terminal.h"
#include "setup/assessment.h"

namespace warptrace {

// A status line for each area with its problems under it. `is_verbose` adds the details and the
// predicted libraries.
std::string assessment_text(const setup::Assessment& assessment, TerminalStyle style,
                            bool is_verbose);

// Prints it on stdout, and returns the exit status that its verdict gives.
int show_assessment(const setup::Assessment& assessment, bool as_json, bool is_verbose);

}  // namespace warptrace
