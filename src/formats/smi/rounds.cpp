#include "formats/smi/rounds.h"

#include <algorithm>

namespace warptrace::smi {
namespace {

constexpr std::size_t kMostGpus = 16;
constexpr std::size_t kMostLookedAt = 2000;

Time quartile(std::vector<Time> values, std::size_t which) {
  std::ranges::sort(values);
  return values[(values.size() - 1) * which / 4];
}

// The rows of a round follow each other far more quickly than the rounds do.
bool has_rhythm(const std::vector<Reading>& rows, std::size_t count) {
  std::vector<Time> within;
  std::vector<Time> between;
  std::vector<Time> longest_within;
  for (std::size_t row = 1; row < std::min(rows.size(), kMostLookedAt); ++row) {
    const Time gap = rows[row].stamp.time - rows[row - 1].stamp.time;
    (row % count == 0 ? between : within).push_back(gap);
    if (row % count != 0) continue;
    longest_within.push_back(std::ranges::max(within));
    within.clear();
  }
  return quartile(between, 1) > 3 * std::max(quartile(longest_within, 2), kMillisecond);
}

bool repeats_every(const std::vector<Reading>& rows, std::size_t count) {
  for (std::size_t row = count; row < std::min(rows.size(), kMostLookedAt); ++row) {
    const Reading& earlier = rows[row - count];
    if (rows[row].name != earlier.name ||
        rows[row].values.memory_total != earlier.values.memory_total)
      return false;
  }
  return true;
}

}  // namespace

std::optional<std::size_t> gpus_per_round(const std::vector<Reading>& rows, bool have_own_times,
                                          bool are_one_call) {
  constexpr Time kSlowestRow = 30 * kMillisecond;
  const std::size_t size = rows.size();
  if (size == 1 || (are_one_call && size <= kMostGpus)) return size;
  const bool are_alike = repeats_every(rows, 1);
  const bool times_are_fine = have_own_times && rows[0].stamp.resolution == 0;
  for (std::size_t count = 2; count <= std::min(size, kMostGpus); ++count) {
    if (times_are_fine && count < size && has_rhythm(rows, count)) return count;
    if (!times_are_fine && !are_alike && repeats_every(rows, count)) return count;
  }
  if (!have_own_times) return std::nullopt;
  const Time mean_gap = (rows.back().stamp.time - rows[0].stamp.time) / static_cast<Time>(size - 1);
  // Coarse times cannot tell several GPUs from one that is read often.
  if (!times_are_fine)
    return mean_gap >= rows[0].stamp.resolution ? std::optional<std::size_t>(1) : std::nullopt;
  return size <= kMostGpus && mean_gap < kSlowestRow ? size : 1;
}

}  // namespace warptrace::smi
