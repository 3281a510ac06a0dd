#pragma once

#include <string>
#include <vector>

namespace warptrace {

// The words as one line that a Windows program's C runtime splits back into them.
std::string windows_command_line(const std::vector<std::string>& words);

}  // namespace warptrace
