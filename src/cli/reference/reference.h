#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/reference/description.h"

namespace warptrace {

// warptrace(1), in roff.
std::string manual_page(const std::vector<CommandDescription>& commands, std::string_view version);

// For bash, zsh, fish or powershell. Throws Error for any other.
std::string completion_script(const std::vector<CommandDescription>& commands,
                              std::string_view shell);

}  // namespace warptrace
