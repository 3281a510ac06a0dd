#include "analysis/timeline_parts.h"

#include <algorithm>
#include <cmath>

namespace warptrace {

std::vector<float> join_timelines(std::span<const TimelinePart> parts, Interval whole) {
  if (parts.size() == 1 && parts[0].span == whole) return parts[0].cells;
  std::vector<float> joined(parts[0].cells.size());
  const auto count = static_cast<double>(joined.size());
  const double cells_per_time =
      count / static_cast<double>(std::max<Time>(whole.end - whole.start, 1));
  for (const auto& [span, cells] : parts) {
    const double width = static_cast<double>(span.end - span.start) * cells_per_time / count;
    double from = static_cast<double>(span.start - whole.start) * cells_per_time;
    for (const float share : cells) {
      const double to = from + width;
      for (auto cell = static_cast<std::size_t>(std::max(from, 0.0));
           cell < joined.size() && static_cast<double>(cell) < to; ++cell) {
        const auto left = static_cast<double>(cell);
        joined[cell] += share * static_cast<float>(std::min(to, left + 1) - std::max(from, left));
      }
      from = to;
    }
  }
  for (float& share : joined) share = std::min(share, 1.0F);
  return joined;
}

}  // namespace warptrace
