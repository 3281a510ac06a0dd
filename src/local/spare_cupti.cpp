#include "local/spare_cupti.h"

#include "base/text.h"
#include "nvidia/cupti_search.h"

namespace warptrace {
namespace {

Captured ask_agent(Machine& target, const std::vector<std::string>& words,
                   const Variables& environment) {
  Command question = target.agent_command(words);
  question.environment = environment;
  return target.run_and_capture(question, 30 * kSecond);
}

std::optional<CuptiNeeds> ask_for_needs(Machine& target, const Variables& environment) {
  const Captured answer = ask_agent(target, {"cupti-needs"}, environment);
  std::vector<std::uint16_t> numbers;
  for (const std::string_view word : split(trim(answer.output), ' '))
    numbers.push_back(parse_number<std::uint16_t>(word).value_or(0));
  if (!answer.succeeded() || numbers.size() != 4) return std::nullopt;
  return CuptiNeeds{{numbers[0], numbers[1]}, numbers[2], numbers[3]};
}

}  // namespace

void upload_cupti_if_needed(Machine& target, RecordRequest& request) {
  const bool can_upload = target.is_remote() && request.settings.cupti_path.empty() &&
                          target.about().platform == own_platform() &&
                          search_cupti_files([](const std::string&) { return true; });
  if (!can_upload) return;
  Variables& environment = request.command.environment;
  const std::optional<CuptiNeeds> needs = ask_for_needs(target, environment);
  if (!needs) return;
  // CUPTI tells its version only where there is a driver, so the target tries each copy.
  search_cupti_files([&](const std::string& ours) {
    if (!may_fit_by_name(ours, *needs)) return false;
    const std::string uploaded = target.upload(ours);
    if (!ask_agent(target, {"try-cupti", uploaded}, environment).succeeded()) return false;
    environment.emplace_back(kSpareCuptiVariable, uploaded);
    return true;
  });
}

}  // namespace warptrace
