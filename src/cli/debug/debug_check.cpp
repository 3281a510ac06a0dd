#include "cli/debug/debug_check.h"

#include "base/text.h"
#include "debug/agent_calls.h"
#include "debug/live/route.h"
#include "local/local_machine.h"

namespace warptrace {

setup::Area examine_debugging(Machine& target, const std::vector<std::string>& target_words) {
  setup::Area area{.title = "Debugging", .counts = false};
  try {
    const DebugSurvey there = survey_of(target);
    check_live_debugging(target, there, target_words, {});
    const DebugSurvey here = survey_of(*local_machine());
    area.summary = choose_route(target, here, there, DebuggerPlace::kWhereItWorks,
                                crash_command_line(target_words, {}), Trial::kAssumeThatItRuns)
                       .description;
  } catch (const CannotDebug& error) {
    area.summary = "only warptrace debug --crash will work";
    area.problems.push_back({"no-live-debugging",
                             setup::Verdict::kLimited,
                             concat(error.what(), "."),
                             {error.fix(), error.commands}});
  }
  return area;
}

}  // namespace warptrace
