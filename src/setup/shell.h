// Commands for a user's shell, in which any text stays text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "protocol/facts.h"

namespace warptrace::setup {

enum class Shell { kBash, kZsh, kFish, kPowerShell, kCmd };

// In the order of the enumerators.
std::vector<std::string> shell_names();

Shell usual_shell(const facts::Machine& machine);

std::string quote(std::string_view word, Shell shell);

// The command that sets a variable, or unsets it if `value` is empty. For cmd it is a line of a
// batch file; it throws Error if the value has a line break, which cmd cannot express.
std::string assignment(std::string_view name, std::string_view value, Shell shell);

// The command that applies what `warptrace env ARGUMENTS` prints.
std::string apply_env_command(std::string_view arguments, Shell shell);

}  // namespace warptrace::setup
