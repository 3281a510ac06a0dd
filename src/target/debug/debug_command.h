#pragma once

#include <string>
#include <vector>

namespace warptrace {

// `warptrace-agent debug ...`, as protocol/debugging.h describes it. Returns the exit status.
int run_debug_command(const std::vector<std::string>& arguments);

}  // namespace warptrace
