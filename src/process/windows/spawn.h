#pragma once

#include <array>
#include <optional>

#include "base/nanoseconds.h"
#include "base/windows/handle.h"
#include "process/command.h"

namespace warptrace {

// A process, in a job object with all its descendants.
struct Spawned {
  Handle process;
  Handle job;
  DWORD pid = 0;

  // Nothing if it still runs after `timeout`.
  std::optional<ExitStatus> wait(Time timeout) const;
};

// Inheritable: stdin, stdout, stderr and one more. The child gets these and no others.
using ChildHandles = std::array<Handle, 4>;

// `flags` are CreateProcess's. With `dies_with_job`, closing the job ends all that is in it.
// Throws Error if the program was not started.
Spawned spawn(const Command& command, const ChildHandles& handles, DWORD flags, bool dies_with_job);

}  // namespace warptrace
