#include "trace/operator_names.h"

#include <algorithm>

namespace warptrace {

std::string_view without_serial_numbers(std::string_view range_name) {
  return range_name.substr(0, std::min(range_name.find(", seq = "), range_name.find(", op_id = ")));
}

void fold_numbered_ranges(Batch& batch) {
  if (batch.ranges.empty() && batch.open_ranges.empty()) return;
  enum class Name : std::uint8_t { kUnseen, kPlain, kNumbered };
  std::vector<Name> names(batch.strings.size());
  for (std::vector<Range>* table : {&batch.ranges, &batch.open_ranges}) {
    for (Range& range : *table) {
      if (range.kind != RangeKind::kNested) continue;
      if (names[range.name] == Name::kUnseen) {
        std::string& text = batch.strings[range.name];
        const std::size_t length = without_serial_numbers(text).size();
        names[range.name] = length < text.size() ? Name::kNumbered : Name::kPlain;
        text.resize(length);
      }
      if (names[range.name] == Name::kNumbered) range.kind = RangeKind::kOperator;
    }
  }
}

}  // namespace warptrace
