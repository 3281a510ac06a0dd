#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "symbols/memory.h"

namespace warptrace {

// Where another process has the code of its program and libraries.
class ModuleMap {
 public:
  struct Code {
    Address start = 0;
    Address end = 0;
    std::string path;             // "" for code that was generated
    Address base = 0;             // as LoadedModule::base
    Address eh_frame_header = 0;  // 0 if it has none
  };

  // From the text of /proc/PID/maps. The modules' headers are read from memory, which also has
  // those of the vDSO and of files that were replaced since.
  ModuleMap(std::string_view maps, const Memory& memory);

  const Code* find(Address instruction) const;

 private:
  std::vector<Code> code_;  // in order
};

}  // namespace warptrace
