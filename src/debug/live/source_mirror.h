#pragma once

#include <set>
#include <string>

#include "remote/machine.h"

namespace warptrace {

// Copies of this machine's source files on a target, each at its own path below `root`.
struct SourceMirror {
  std::string root;  // "" if there is none
  std::set<std::string> files;
};

// For a debugger on the target, and a program that was built here. Throws Error.
SourceMirror mirror_sources(Machine& target, const std::string& debugger,
                            const std::string& program_here, const std::string& program_there);

}  // namespace warptrace
