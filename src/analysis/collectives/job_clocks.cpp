#include "analysis/collectives/job_clocks.h"

#include <cmath>

#include "analysis/percentiles.h"
#include "trace/clock_alignment.h"

namespace warptrace {
namespace {

struct ClockDifference {
  Time at = 0;
  Time offset = 0;
  double drift = 0;

  Time around(Time time) const {
    return offset + std::llround(drift * static_cast<double>(time - at));
  }
};

// Clocks drift apart by tens of microseconds in a second.
ClockDifference fit_difference(std::span<const JobClocks::Reading> readings) {
  constexpr std::size_t kFewestForDrift = 24;
  constexpr double kMostDrift = 1e-3;
  if (readings.size() >= kFewestForDrift) {
    const auto early = readings.first(readings.size() / 3);
    const auto late = readings.last(readings.size() / 3);
    const Time at = early[early.size() / 2].own;
    const Time between = late[late.size() / 2].own - at;
    const Time offset = median_offset(early);
    const double drift = between < kSecond ? 1
                                           : static_cast<double>(median_offset(late) - offset) /
                                                 static_cast<double>(between);
    if (std::abs(drift) < kMostDrift) return {at, offset, drift};
  }
  return {.offset = readings.empty() ? 0 : median_offset(readings)};
}

}  // namespace

Time median_offset(std::span<const JobClocks::Reading> readings) {
  std::vector<Time> offsets;
  for (const JobClocks::Reading& reading : readings)
    offsets.push_back(reading.reference - reading.own);
  return percentiles_of(offsets).median;
}

JobClocks::JobClocks(std::vector<RankOutline>& ranks) : ranks_(ranks) {
  for (Index rank = 0; rank < ranks.size(); ++rank) {
    group_of_.push_back(rank);
    groups_.push_back({rank});
  }
}

// The smaller group moves, so that no rank is moved often.
void JobClocks::tie(Index reference, Index rank, std::span<const Reading> readings) {
  if (are_tied(reference, rank)) return;
  ClockDifference difference = fit_difference(readings);
  Index staying = group_of_[reference];
  Index moving = group_of_[rank];
  if (groups_[moving].size() > groups_[staying].size()) {
    std::swap(staying, moving);
    difference = {shifted(difference.at, difference.offset), -difference.offset, -difference.drift};
  }
  const auto move = [&difference](Time& time) { time = shifted(time, difference.around(time)); };
  for (const Index member : std::exchange(groups_[moving], {})) {
    groups_[staying].push_back(member);
    group_of_[member] = staying;
    RankOutline& outline = ranks_[member];
    outline.clock_origin = shifted(outline.clock_origin, difference.around(outline.judged.start));
    outline.for_each_time(move);
  }
}

std::optional<Time> JobClocks::correction(Index rank) const {
  return are_tied(0, rank) ? std::optional(ranks_[rank].clock_origin - ranks_[0].clock_origin)
                           : std::nullopt;
}

}  // namespace warptrace
