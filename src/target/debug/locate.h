#pragma once

#include <string>
#include <vector>

#include "base/nanoseconds.h"
#include "protocol/debugging.h"

namespace warptrace {

// Runs the program again, silently and with an empty stdin, to learn where its kernel faults: for
// a GPU core dump, and if the driver writes none, under compute-sanitizer.
Located locate_fault(const std::vector<std::string>& program, Time limit);

}  // namespace warptrace
