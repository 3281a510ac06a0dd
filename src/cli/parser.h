#pragma once

#include <string>
#include <vector>

#include "cli/options.h"

namespace warptrace {

// Parses the arguments (without the program's name), and runs the command that they choose.
// Returns the exit status. Throws Error on wrong usage.
int run_command_line(const std::vector<SubcommandEntry>& commands,
                     std::vector<std::string> arguments);

}  // namespace warptrace
