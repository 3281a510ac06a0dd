#include "trace/job_ranks.h"

#include <algorithm>
#include <optional>
#include <set>

#include "base/text.h"
#include "trace/properties.h"

namespace warptrace {
namespace {

struct Membership {
  std::string_view communicator;
  std::int32_t rank = kUnknown;
  std::uint32_t size = 0;
};

std::optional<Membership> largest_communicator_of(const Process& process) {
  const auto words = split(process.property(property::kLargestCommunicator), ' ');
  if (words.size() < 3) return std::nullopt;
  return Membership{words[0], parse_number<std::int32_t>(words[1]).value_or(kUnknown),
                    parse_number<std::uint32_t>(words[2]).value_or(0)};
}

}  // namespace

void take_ranks_from_communicators(TraceDraft& trace) {
  std::vector<std::pair<Process*, Membership>> members;
  std::set<std::int32_t> given;
  std::set<std::int32_t> taken;
  for (Process& process : trace.processes) {
    const std::optional<Membership> own = largest_communicator_of(process);
    if (!own || own->size < 2) continue;
    members.emplace_back(&process, *own);
    if (own->rank < 0 || own->communicator != members.front().second.communicator ||
        !taken.insert(own->rank).second)
      return;
    given.insert(process.identity.rank);
  }
  if (given.size() == members.size() && !given.contains(kUnknown)) return;
  for (const auto& [process, own] : members) process->identity.rank = own.rank;
}

std::uint32_t world_size_of(const Process& process) {
  const std::optional<Membership> largest = largest_communicator_of(process);
  if (largest && largest->rank < 0) return 0;  // its ranks are GPUs of this process
  return std::max(parse_number<std::uint32_t>(process.property(property::kWorldSize)).value_or(0),
                  largest ? largest->size : 0);
}

}  // namespace warptrace
