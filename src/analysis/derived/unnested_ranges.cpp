#include "analysis/derived/unnested_ranges.h"

#include <map>
#include <utility>

#include "analysis/derived/open_ranges.h"
#include "trace/range_order.h"

namespace warptrace {

std::vector<bool> find_unnested_ranges(const Trace& trace) {
  const std::vector<Index> main = main_threads(trace);
  const auto key_of = [&trace](const Range& range) {
    return std::pair(trace.process_of(range), range.name);
  };
  std::vector<bool> is_unnested(trace.ranges.size());
  std::map<std::pair<Index, StringId>, Index> unclosed;
  for (Index index = 0; index < trace.ranges.size(); ++index) {
    const Range& range = trace.ranges[index];
    is_unnested[index] = range.kind == RangeKind::kProcess;
    if (range.is_open && range.kind == RangeKind::kNested &&
        range.thread == main[trace.process_of(range)])
      unclosed.emplace(key_of(range), index);
  }
  if (unclosed.size() < kMaxRepeatedRanges) return is_unnested;

  // Between ranges of one name, the two kinds choose differently.
  for (Index index = 0; index < trace.ranges.size(); ++index) {
    const auto namesake = unclosed.find(key_of(trace.ranges[index]));
    if (namesake != unclosed.end() && namesake->second != index) unclosed.erase(namesake);
  }
  for (const auto& [key, index] : unclosed) is_unnested[index] = true;
  return is_unnested;
}

}  // namespace warptrace
