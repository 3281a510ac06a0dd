#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/nanoseconds.h"
#include "symbols/stack_frame.h"

namespace warptrace {

// Which lines of the model a line of Inductor's generated Python stands for. Inductor keeps that in
// the entries of its FX graph cache, beside the generated modules.
class InductorLines {
 public:
  struct ModelFrame : StackFrame {
    std::string source;  // as it was when the model was compiled
  };
  using ModelStack = std::vector<ModelFrame>;  // the outermost first

  // Empty if the cache does not tell.
  ModelStack behind(const std::string& module, std::uint32_t line);

 private:
  using LineMap = std::map<std::uint32_t, std::string>;  // tracebacks, from each line on

  LineMap read_line_map(const std::string& module);

  std::map<std::string, LineMap> by_module_;
  std::map<std::string, Time> next_try_;  // by module
  std::set<std::string> seen_entries_;
  std::map<std::string, std::string> entry_by_key_;
};

}  // namespace warptrace
