#pragma once

#include <map>
#include <memory>
#include <string>

#include "symbols/native/module_symbols.h"

namespace warptrace {

// Names instructions in any modules, and reads each module once.
class Symbolizer {
 public:
  // As ModuleSymbols::frames_at(), with the module's file name in each. A module that cannot be
  // read gives one frame without a function.
  Stack frames_at(const std::string& module, std::uint64_t offset);

 private:
  std::map<std::string, std::unique_ptr<ModuleSymbols>> modules_;
};

}  // namespace warptrace
