#include "debug/agent_calls.h"

#include "base/terminal.h"
#include "base/text.h"
#include "process/caught_signals.h"

namespace warptrace {
namespace {

// Killed at once, the agent would leave its temporary files behind.
void give_up_if_asked(CaughtSignals& signals, RunningProgram& agent) try {
  signals.give_up_if_asked();
} catch (const Error&) {
  agent.signal(Signal::kTerminate, Reach::kProcess);
  agent.wait(3 * kSecond);
  throw;
}

template <class Answer>
Answer ask(Machine& machine, Command setting, std::vector<std::string> question,
           CaughtSignals* signals = nullptr) {
  question.insert(question.begin(), "debug");
  setting.words = machine.agent_command(question).words;
  const std::unique_ptr<RunningProgram> agent = machine.start(setting, {});
  std::string answer;
  for (bool is_open = true; is_open;) {
    if (signals != nullptr) give_up_if_asked(*signals, *agent);
    const std::optional<std::string> output = agent->read(OutputPipe::kStdout, 50 * kMillisecond);
    is_open = output.has_value();
    answer += output.value_or("");
    const std::string said = agent->read(OutputPipe::kStderr, is_open ? 0 : kSecond).value_or("");
    for (const std::string_view line : split(said, '\n'))
      tell_user(replace_all(std::string(trim(line)), "warptrace: ", ""));
  }
  const std::optional<ExitStatus> status = agent->wait(10 * kSecond);
  if (!status || status->code != 0) throw Error("the agent gave no answer");
  return decode<Answer>(answer);
}

}  // namespace

DebugSurvey survey_of(Machine& machine, const Command& setting) {
  return ask<DebugSurvey>(machine, setting, {"survey"});
}

ProgramSurvey examine_on(Machine& machine, const Command& setting, const std::string& program) {
  return ask<ProgramSurvey>(machine, setting, {"examine", program});
}

Located locate_on(Machine& machine, const Command& program, Time limit) {
  std::vector<std::string> question = {"locate", concat(limit)};
  question.insert(question.end(), program.words.begin(), program.words.end());
  // Ctrl+C must not cost the user what the first run has found.
  CaughtSignals signals;
  return ask<Located>(machine, program, question, &signals);
}

}  // namespace warptrace
