// One call from Python into the library: its options, how to stop it, and how it went.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/interruption.h"

namespace warptrace {

// Null is an option that is not given.
struct SelectionOptions {
  const char* from;
  const char* to;
  const char* range;
  const char* step;
  bool ignores_steps;
};

struct Request {
  InterruptFlag is_interrupted = false;
  std::string answer;
  std::vector<std::string> warnings;
  // JSON with the warnings, and if it failed, with the "kind", "cause" and "fix" of that.
  std::string outcome;

  // No exception leaves it, since that would end the interpreter.
  void run(const std::function<void()>& work) noexcept;
};

}  // namespace warptrace
