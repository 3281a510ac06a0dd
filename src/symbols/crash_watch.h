#pragma once

#include <cstdint>
#include <functional>

#include "process/command.h"
#include "symbols/stack_frame.h"

namespace warptrace {

struct HostCrash {
  std::uint32_t pid = 0;
  std::uint32_t code = 0;  // Windows's, such as 0xC0000005
  Stack stack;
};

// Windows only. Runs the program on our streams as its debugger, and returns its exit code. Each
// exception that it does not handle goes to `report` first. Throws Error if it cannot be started.
int run_watching_for_crashes(const Command& command,
                             const std::function<void(const HostCrash&)>& report);

}  // namespace warptrace
