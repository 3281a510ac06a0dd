#pragma once

#include <optional>

#include "base/nanoseconds.h"
#include "process/command.h"

namespace warptrace {

// A program that has our standard streams and gets the signals that are sent to us.
class ForegroundProgram {
 public:
  virtual ~ForegroundProgram() = default;

  // Passes signals on for up to `timeout`; returns early when something happens.
  virtual void wait(Time timeout) = 0;

  // Set once the program has ended.
  virtual const std::optional<ExitStatus>& status() const = 0;

  ExitStatus wait_for_end() {
    for (;; wait(kSecond)) {
      if (const std::optional<ExitStatus>& ended = status()) return *ended;
    }
  }
};

}  // namespace warptrace
