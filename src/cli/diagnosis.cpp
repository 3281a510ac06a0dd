#include "cli/diagnosis.h"

#include "base/error.h"
#include "cli/doctor/assessment_text.h"
#include "setup/doctor.h"

namespace warptrace {

bool print_diagnosis(const FactsSource& source) {
  setup::Assessment assessment;
  try {
    assessment = setup::diagnose(facts::from_json(source({"--trial", "10"})), {});
  } catch (const Error&) {
    return false;  // the command's own message stands
  }
  for (setup::Area& area : assessment.areas) {
    // What only stops compiling or another profiler has not stopped this program.
    std::erase_if(area.problems, [](const setup::Problem& problem) {
      return problem.effect != setup::Verdict::kBroken || problem.id == "nvcc-vs-torch" ||
             problem.id == "unsupported-host-compiler" || problem.id == "cupti-not-found";
    });
  }
  std::erase_if(assessment.areas, [](const setup::Area& area) { return area.problems.empty(); });
  if (assessment.areas.empty()) return false;
  tell_user("doctor finds what keeps CUDA from starting here:");
  write_output(Output::kStderr,
               assessment_text(assessment, terminal_style(Output::kStderr), false));
  return true;
}

}  // namespace warptrace
