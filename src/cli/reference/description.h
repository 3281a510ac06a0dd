#pragma once

#include <string>
#include <vector>

#include "cli/options.h"

namespace warptrace {

// What a command declares. The manual and the shells' completion are made from it, so that they
// cannot fall behind the program.
struct CommandDescription {
  struct Option {
    std::vector<std::string> names;
    std::string value_name;  // "" for a flag
    std::string help;
    bool is_value_optional = false;
    std::vector<std::string> choices;  // the values that it takes, if they are a fixed few

    bool needs_value() const { return !value_name.empty() && !is_value_optional; }
    bool takes_path() const;
    bool takes_host() const;
  };

  std::string name;
  std::string summary;
  std::string examples;
  std::vector<Option> options;
  std::string arguments;  // as in a line of usage
  std::string arguments_help;
};

std::vector<CommandDescription> describe(const std::vector<SubcommandEntry>& commands);

}  // namespace warptrace
