#pragma once

#include <string>
#include <vector>

#include "remote/machine.h"
#include "setup/assessment.h"

namespace warptrace {

// Doctor's line on whether kernels can be debugged live there. It uploads nothing, and has no say
// in the verdict. `target_words` name the machine in the commands that it suggests.
setup::Area examine_debugging(Machine& target, const std::vector<std::string>& target_words);

}  // namespace warptrace
