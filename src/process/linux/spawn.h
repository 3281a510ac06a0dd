#pragma once

#include <sys/types.h>

#include <functional>

#include "process/command.h"

namespace warptrace {

// `prepare` runs in the child before exec, where only what is safe in a signal handler may be
// done. Throws Error if the program was not started.
pid_t spawn(const Command& command, const std::function<void()>& prepare);

// From what waitpid gives.
ExitStatus exit_status_from(int status);

}  // namespace warptrace
