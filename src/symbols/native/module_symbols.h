#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "symbols/stack_frame.h"

namespace warptrace {

// Names the code in a program's or a library's file, which need not be loaded here: by libbacktrace
// from its symbols and DWARF, or by dbghelp from its PDB.
class ModuleSymbols {
 public:
  // Of all that this process has loaded, for which the offsets are addresses.
  ModuleSymbols();
  // Throws Error if the file cannot be read.
  explicit ModuleSymbols(const std::string& path);
  ModuleSymbols(const ModuleSymbols&) = delete;
  ModuleSymbols& operator=(const ModuleSymbols&) = delete;
  ~ModuleSymbols();

  // At least one frame, and more for functions that were inlined there. The offset is from
  // LoadedModule::base.
  Stack frames_at(std::uint64_t offset) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace warptrace
