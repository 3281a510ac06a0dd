#pragma once

#include "trace/trace.h"

namespace warptrace {

// Where only a process's first launches have stacks, gives each later one the stack that its kernel
// always had after the same kernel before it. Operations must know their calls.
void repeat_launch_stacks(TraceDraft& trace);

}  // namespace warptrace
