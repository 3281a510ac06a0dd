#pragma once

#include <optional>

#include "base/command.h"
#include "base/nanoseconds.h"
#include "base/windows/win32.h"

namespace warptrace {

// While one exists, Ctrl+C and Ctrl+Break do not end us. A console that is closed still does.
class ConsoleEvents {
 public:
  ConsoleEvents();
  ConsoleEvents(const ConsoleEvents&) = delete;
  ConsoleEvents& operator=(const ConsoleEvents&) = delete;
  ~ConsoleEvents();

  // Also returns when `other`, which may be null, is signalled.
  std::optional<Signal> wait(Time timeout, HANDLE other = nullptr);
};

}  // namespace warptrace
