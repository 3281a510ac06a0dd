#pragma once

#include <string>

#include "symbols/stack_frame.h"

namespace warptrace {

// Where in its code a kernel faulted. What is not known is empty.
struct FaultSite {
  std::string kernel;  // mangled
  std::string detail;  // what it did, such as "Invalid __global__ write of size 4 bytes"
  std::string block;   // "2,0,0"
  std::string thread;
  Stack stack;
  std::string source;  // what says so: "a GPU core dump"

  bool has_line() const { return !stack.empty() && stack.front().line != 0; }
};

}  // namespace warptrace
