// Questions for a machine's agent. They throw Error.
#pragma once

#include <string>

#include "protocol/debugging.h"
#include "remote/machine.h"

namespace warptrace {

// `setting` gives the folder and environment in which to look.
DebugSurvey survey_of(Machine& machine, const Command& setting = {});
ProgramSurvey examine_on(Machine& machine, const Command& setting, const std::string& program);

Located locate_on(Machine& machine, const Command& program, Time limit);

}  // namespace warptrace
