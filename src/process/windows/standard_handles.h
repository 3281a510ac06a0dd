#pragma once

#include <mutex>

#include "base/windows/win32.h"

namespace warptrace {

// Held while we visit a child's console, during which Windows replaces our standard handles.
inline std::mutex console_visit;

// GetStdHandle, for a process that may do that on another thread.
inline HANDLE standard_handle(DWORD stream) {
  const std::lock_guard lock(console_visit);
  return GetStdHandle(stream);
}

}  // namespace warptrace
