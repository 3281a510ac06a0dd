#include "trace/stall_property.h"

#include <vector>

#include "base/text.h"
#include "trace/properties.h"

namespace warptrace {

std::string RecordedStall::text() const {
  return concat(pid, " ", span.start, " ", span.end, " ", usual);
}

std::optional<RecordedStall> stall_of(const Trace& trace) {
  const Process* recorder = recorder_of(trace);
  if (recorder == nullptr || recorder->property(property::kSnapshot) != property::kForSlowStep)
    return std::nullopt;
  std::vector<Time> numbers;
  for (const std::string_view word : split(recorder->property(property::kStall), ' '))
    numbers.push_back(std::clamp<Time>(parse_number<Time>(word).value_or(0), 0, kForever / 2));
  if (numbers.size() != 4 || numbers[1] >= numbers[2]) return std::nullopt;
  return RecordedStall{
      static_cast<std::uint32_t>(numbers[0]), {numbers[1], numbers[2]}, numbers[3]};
}

}  // namespace warptrace
