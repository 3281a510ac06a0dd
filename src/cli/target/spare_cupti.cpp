#include "cli/target/spare_cupti.h"

#include "base/text.h"
#include "nvidia/cupti_search.h"

namespace warptrace {
namespace {

std::optional<CuptiNeeds> ask_for_needs(Machine& target, const Variables& environment) {
  Command question = target.agent_command({"cupti-needs"});
  question.environment = environment;
  const Captured answer = target.run_and_capture(question, 30 * kSecond);
  std::vector<std::uint16_t> numbers;
  for (const std::string_view word : split(trim(answer.output), ' '))
    numbers.push_back(parse_number<std::uint16_t>(word).value_or(0));
  if (!answer.succeeded() || numbers.size() != 4) return std::nullopt;
  return CuptiNeeds{{numbers[0], numbers[1]}, numbers[2], numbers[3]};
}

}  // namespace

void lend_cupti_if_needed(Machine& target, RecordRequest& request) {
  const bool can_lend = target.is_remote() && request.settings.cupti_path.empty() &&
                        target.about().platform == own_platform() &&
                        search_cupti_files([](const std::string&) { return true; });
  if (!can_lend) return;
  const std::optional<CuptiNeeds> needs = ask_for_needs(target, request.command.environment);
  if (const std::optional<std::string> ours = needs ? find_fitting_cupti(*needs) : std::nullopt)
    request.command.environment.emplace_back(kSpareCuptiVariable, target.upload(*ours));
}

}  // namespace warptrace
