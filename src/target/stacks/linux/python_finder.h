#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "symbols/python/layout.h"

namespace warptrace {

struct FoundPython {
  python::Runtime runtime;
  std::uint64_t state_size = 0;  // of _PyRuntime
};

// Finds CPython in other processes, by the symbols in the files that they have mapped.
class PythonFinder {
 public:
  // Throws Error as python::find_runtime().
  std::optional<FoundPython> find(std::uint32_t pid, const Memory& memory);

 private:
  struct Symbol {
    Address offset = 0;  // from where the file starts in memory
    std::uint64_t size = 0;
  };
  using Exports = std::map<std::string, Symbol, std::less<>>;

  static Exports read_exports(const std::string& path);

  std::map<std::string, Exports> by_file_;  // by device and inode
};

}  // namespace warptrace
