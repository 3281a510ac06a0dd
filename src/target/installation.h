// The parts of warptrace, found relative to the running program, with links to it followed.
#pragma once

#include <string>
#include <string_view>

#include "base/platform.h"

namespace warptrace {

std::string_view version();

// Those for this machine. They throw Error if the part is missing.
std::string collector_path();
std::string agent_path();

// Where those for any platform are, if this installation has them.
std::string parts_folder(const Platform& platform);
std::string_view agent_name(const Platform& platform);
std::string_view collector_name(const Platform& platform);

}  // namespace warptrace
