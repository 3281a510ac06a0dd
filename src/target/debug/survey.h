#pragma once

#include <string>

#include "protocol/debugging.h"

namespace warptrace {

// What this machine has for debugging.
DebugSurvey survey_debugging();

// Finds the program as a shell would.
ProgramSurvey examine_program(const std::string& word);

}  // namespace warptrace
