#pragma once

#include <string>
#include <string_view>

// The parts of warptrace, found relative to the running program. They throw Error if one is
// missing.
namespace warptrace {

std::string_view version();
std::string collector_path();
std::string agent_path();

}  // namespace warptrace
