#pragma once

#include <string>

#include "protocol/debugging.h"

namespace warptrace {

// What this machine has for debugging `program`, which may be "".
DebugSurvey survey_debugging(const std::string& program);

}  // namespace warptrace
