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

// Why kernels cannot be debugged live, and the nearest things that work.
struct CannotDebug : Error {
  CannotDebug(const std::string& cause, const std::string& advice,
              std::vector<std::string> to_paste)
      : Error(cause, advice), commands(std::move(to_paste)) {}

  std::vector<std::string> commands;
};

// Throws CannotDebug for a kind of machine that does not allow it.
// `target_words` and `program` are for the commands that it suggests.
void check_live_debugging(const Machine& target, const DebugSurvey& there,
                          const std::vector<std::string>& target_words,
                          const std::vector<std::string>& program);

// Whether our server is tried on the target.
enum class Trial : std::uint8_t { kUploadAndRun, kAssumeThatItRuns };

// Throws CannotDebug if there is none.
Route choose_route(Machine& target, const DebugSurvey& here, const DebugSurvey& there,
                   DebuggerPlace place, const std::string& crash_command,
                   Trial trial = Trial::kUploadAndRun);

// `warptrace debug` with these words, to paste.
std::string debug_command_line(std::vector<std::string> options,
                               const std::vector<std::string>& program);
std::string crash_command_line(std::vector<std::string> target_words,
                               const std::vector<std::string>& program);

}  // namespace warptrace
