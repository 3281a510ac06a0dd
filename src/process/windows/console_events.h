#pragma once

#include <optional>

#include "base/nanoseconds.h"
#include "base/windows/win32.h"
#include "process/command.h"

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

// Each process on a console gets its own copy of a Ctrl+C, on a new thread, so ours can come after
// the process that it was meant for has acted on it. This keeps such a copy from ending us.
void ignore_keys_for_a_moment();

}  // namespace warptrace
