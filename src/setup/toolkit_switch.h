// The variables that make a shell use one toolkit.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "setup/typed_names.h"

namespace warptrace::setup {

struct Choice {
  const facts::Toolkit* toolkit = nullptr;  // null if a framework's wheels are all that it takes
  Strings library_folders;                  // in order
  Strings warnings;
};

// Each throws Error, saying what is installed and how to get what is not.
Choice select_by_version(const facts::Machine& machine, const Version& version);
Choice select_by_folder(const facts::Machine& machine, const std::string& folder);
Choice select_for(const facts::Machine& machine, const Requirement& requirement);

// The variables' new values, with other toolkits' entries and all stubs folders taken out. An empty
// value stands for none. Applying them and asking again gives the same values.
std::vector<std::pair<std::string, std::string>> settings_for(const facts::Machine& machine,
                                                              const Choice& choice);

}  // namespace warptrace::setup
