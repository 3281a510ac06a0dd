#include "formats/smi/rounds.h"

#include <algorithm>

namespace warptrace::smi {
namespace {

constexpr std::size_t kMaxGpusInARound = 16;
constexpr std::size_t kMaxLookedAt = 2000;

std::vector<Time> sorted_gaps(const std::vector<Reading>& rows) {
  std::vector<Time> gaps;
  for (std::size_t row = 1; row < rows.size(); ++row)
    gaps.push_back(rows[row].stamp.time - rows[row - 1].stamp.time);
  std::ranges::sort(gaps);
  return gaps;
}

std::vector<std::size_t> round_sizes(const std::vector<Reading>& rows, Time shortest_break) {
  std::vector<std::size_t> sizes = {1};
  for (std::size_t row = 1; row < rows.size(); ++row) {
    if (rows[row].stamp.time - rows[row - 1].stamp.time >= shortest_break) sizes.push_back(0);
    ++sizes.back();
  }
  return sizes;
}

// That of most rounds, the last aside, which may be cut; or 0.
std::size_t usual_size(std::vector<std::size_t> sizes) {
  sizes.pop_back();
  if (sizes.empty()) return 0;
  std::ranges::sort(sizes);
  const std::size_t middle = sizes[sizes.size() / 2];
  const bool is_usual = 3 * std::ranges::count(sizes, middle) >= 2 * std::ssize(sizes);
  return is_usual && middle >= 2 && middle <= kMaxGpusInARound ? middle : 0;
}

// The rows of a round follow each other far more quickly than the rounds do.
std::size_t number_by_rhythm(std::vector<Reading>& rows, Time short_gap) {
  for (const Time factor : {3, 10, 30}) {
    const std::vector<std::size_t> sizes =
        round_sizes(rows, factor * std::clamp(short_gap, kMillisecond, kSecond));
    const std::size_t count = usual_size(sizes);
    if (count == 0) continue;
    auto row = rows.begin();
    for (const std::size_t& size : sizes) {
      for (std::size_t position = 0; position < size; ++position, ++row) {
        if (size % count == 0 || &size == &sizes.back())
          row->index = static_cast<std::int32_t>(position % count);
      }
    }
    return count;
  }
  return 0;
}

bool repeats_every(const std::vector<Reading>& rows, std::size_t count) {
  for (std::size_t row = count; row < std::min(rows.size(), kMaxLookedAt); ++row) {
    const Reading& earlier = rows[row - count];
    if (rows[row].name != earlier.name ||
        rows[row].values.memory_total != earlier.values.memory_total)
      return false;
  }
  return true;
}

std::size_t count_otherwise(const std::vector<Reading>& rows, RoundHints hints,
                            const std::vector<Time>& gaps) {
  constexpr Time kSlowestRow = 50 * kMillisecond;
  if (hints.gpu_count != 0) return hints.gpu_count;
  const bool may_be_at_once = gaps.empty() || gaps.back() < kSlowestRow;
  if (rows.size() == 1 ||
      (hints.may_be_one_call && may_be_at_once && rows.size() <= kMaxGpusInARound))
    return rows.size();
  const bool are_alike = repeats_every(rows, 1);
  for (std::size_t count = 2; !are_alike && count <= std::min(rows.size(), kMaxGpusInARound);
       ++count) {
    if (repeats_every(rows, count)) return count;
  }
  if (gaps.empty() || !are_alike) return 0;
  const Time short_gap = gaps[gaps.size() / 4];
  return short_gap >= kSlowestRow && gaps[gaps.size() * 3 / 4] / 3 < short_gap / 2 ? 1 : 0;
}

}  // namespace

std::size_t number_gpus(std::vector<Reading>& rows, RoundHints hints) {
  const std::vector<Time> gaps = hints.have_own_times ? sorted_gaps(rows) : std::vector<Time>();
  if (!gaps.empty() && rows[0].stamp.resolution == 0 && hints.gpu_count != 1) {
    if (const std::size_t count = number_by_rhythm(rows, gaps[gaps.size() / 4])) return count;
  }
  const std::size_t count = count_otherwise(rows, hints, gaps);
  for (std::size_t row = 0; row < rows.size(); ++row)
    rows[row].index = static_cast<std::int32_t>(count == 0 ? 0 : row % count);
  return count;
}

}  // namespace warptrace::smi
