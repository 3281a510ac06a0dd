#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "protocol/debugging.h"
#include "remote/machine.h"

namespace warptrace {

enum class DebuggerPlace : std::uint8_t { kWhereItWorks, kHere, kOnTarget };

struct Route {
  std::string debugger;
  // On the target, for a debugger that runs here. "" if the debugger runs beside the program.
  std::string server;
  std::string description;
};

// Throws Error, with the nearest thing that works, if kernels cannot be debugged live there.
// `target_words` and `program` are for the commands that it suggests.
void check_live_debugging(const Machine& target, const DebugSurvey& there,
                          const std::vector<std::string>& target_words,
                          const std::vector<std::string>& program);

// May upload our server. Throws Error likewise.
Route choose_route(Machine& target, const DebugSurvey& here, const DebugSurvey& there,
                   DebuggerPlace place, const std::string& crash_command);

// `warptrace debug` with these words, to paste.
std::string debug_command_line(std::vector<std::string> options,
                               const std::vector<std::string>& program);

}  // namespace warptrace
