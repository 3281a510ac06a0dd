#include "trace/operator_names.h"

#include <algorithm>

#include "base/text.h"

namespace warptrace {

std::string_view without_serial_numbers(std::string_view range_name) {
  const std::size_t start = std::min(range_name.find(", seq = "), range_name.find(", op_id = "));
  if (start == std::string_view::npos) return range_name;
  // A program's own text, such as "request, seq = 1 prefill", is left whole.
  std::string_view number = range_name.substr(range_name.find('=', start) + 2);
  number = number.substr(0, number.find(','));
  return parse_number<std::int64_t>(number) ? range_name.substr(0, start) : range_name;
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
