// This thread's call stack. Taking one is quick; naming its frames reads files.
#pragma once

#include <vector>

#include "symbols/stack_frame.h"

namespace warptrace {

using ReturnAddresses = std::vector<void*>;

ReturnAddresses capture_stack();

// An inlined function gets a frame of its own. For one thread at a time.
Stack describe_stack(const ReturnAddresses& addresses);

// Empty unless this thread runs CPython up to 3.12 on Linux. It does not need Python's lock.
Stack python_stack();

}  // namespace warptrace
