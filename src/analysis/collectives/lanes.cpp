#include "analysis/collectives/lanes.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "analysis/percentiles.h"
#include "trace/clock_alignment.h"

namespace warptrace {
namespace {

using LaneEntries = std::span<const RankLane::Entry>;
using LanePairs = std::vector<std::pair<const OutlinedCollective*, const OutlinedCollective*>>;

// Some of those that meet if `shift` is added to the own numbers, spread over the lanes.
LanePairs sample_pairs(LaneEntries reference, LaneEntries own, std::int64_t shift) {
  constexpr std::size_t kSampled = 96;
  const LaneEntries common(
      std::ranges::lower_bound(own, reference.front().number - shift, {}, &RankLane::Entry::number),
      std::ranges::upper_bound(own, reference.back().number - shift, {}, &RankLane::Entry::number));
  LanePairs pairs;
  // An odd stride reaches all the collectives of a step.
  for (std::size_t place = 0; place < common.size(); place += (common.size() / kSampled) | 1) {
    const std::int64_t number = common[place].number + shift;
    const auto theirs = std::ranges::lower_bound(reference, number, {}, &RankLane::Entry::number);
    if (theirs->number == number) pairs.emplace_back(theirs->collective, common[place].collective);
  }
  return pairs;
}

// A sender may be done before its receiver has come, so only a receiver that waited ends with it.
LaneComparison compare_pairs(const LanePairs& pairs, CollectiveKind direction, bool clocks_agree) {
  LaneComparison found;
  for (const auto& [theirs, own] : pairs) {
    const Time longer = duration(*own) - duration(*theirs);
    if (!has_one_peer(direction) ||
        (direction == CollectiveKind::kReceive ? longer >= 0 : longer <= 0))
      found.common_ends.push_back({theirs->end, own->end});
  }
  if (!clocks_agree && !found.common_ends.empty()) found.offset = median_offset(found.common_ends);
  std::vector<Time> errors;
  for (const auto& [theirs, own] : pairs)
    errors.push_back(std::abs(theirs->end - shifted(own->end, found.offset)));
  if (!errors.empty()) found.scatter = percentiles_of(errors).median;
  return found;
}

bool run_together(const OutlinedCollective& theirs, const OutlinedCollective& own, Time offset) {
  constexpr Time kClockError = 10 * kMicrosecond;
  return shifted(own.start, offset) <= theirs.end + kClockError &&
         theirs.start <= shifted(own.end, offset) + kClockError;
}

bool mostly_run_together(const LanePairs& pairs, Time offset) {
  const auto count = std::ranges::count_if(pairs, [offset](const auto& pair) {
    return run_together(*pair.first, *pair.second, offset);
  });
  return count > 0 && 5 * count >= 4 * std::ssize(pairs);
}

std::int64_t place_nearest_to(LaneEntries entries, Time end) {
  const auto end_of_entry = [](const RankLane::Entry& entry) { return entry.collective->end; };
  auto nearest = std::ranges::lower_bound(entries, end, {}, end_of_entry);
  if (nearest == entries.end() || (nearest != entries.begin() &&
                                   end - end_of_entry(nearest[-1]) < end_of_entry(*nearest) - end))
    --nearest;
  return nearest - entries.begin();
}

// The shift with which the clocks are right as they are.
std::int64_t shift_by_clocks(LaneEntries reference, LaneEntries own) {
  std::vector<std::int64_t> shifts;
  for (std::size_t place = 0; place < own.size(); place += own.size() / 16 + 1) {
    const auto& [collective, number] = own[place];
    if (collective->end >= reference.front().collective->start &&
        collective->start <= reference.back().collective->end)
      shifts.push_back(place_nearest_to(reference, collective->end) - number);
  }
  return shifts.empty() ? 0 : percentiles_of(shifts).median;
}

struct LaneFit {
  std::int64_t shift = 0;
  Time offset = 0;
  Time scatter = kForever;
};

// Steps resemble each other, so a wrong shift may fit too, but far less exactly than the right one.
std::optional<LaneFit> fit_part(const RankLane& reference, const RankLane& lane, LaneEntries part,
                                AlignmentRules rules) {
  LaneFit best;
  const Time times_better = rules.have_one_host ? 10 : 2;
  const auto try_shift = [&](std::int64_t shift, std::size_t fewest_pairs) {
    const LanePairs pairs = sample_pairs(reference.entries, part, shift);
    if (pairs.size() < fewest_pairs) return;
    const LaneComparison found = compare_pairs(pairs, lane.direction, rules.clocks_agree);
    if (found.scatter < best.scatter / times_better &&
        (!rules.must_overlap || mostly_run_together(pairs, found.offset)))
      best = {shift, found.offset, found.scatter};
  };
  constexpr std::size_t kFewestPairs = 4;
  const std::int64_t by_clocks = shift_by_clocks(reference.entries, part);
  const std::int64_t by_ends = std::ssize(reference.entries) - std::ssize(lane.entries);
  for (const std::int64_t shift :
       {by_clocks, std::int64_t{0}, by_ends, by_clocks - 1, by_clocks + 1})
    try_shift(shift, std::min({reference.entries.size(), lane.entries.size(), kFewestPairs}));
  // A window cuts each lane by its own clock, so then neither their ends nor the clocks tell.
  constexpr std::int64_t kFarthest = 256;
  constexpr std::size_t kFewestFarPairs = 32;  // of so many shifts, one would fit a few by chance
  constexpr Time kExact = 2 * kMicrosecond;
  const bool searches = rules.must_overlap && !rules.clocks_agree &&
                        (rules.tries_far_shifts || best.scatter != kForever);
  for (std::int64_t distance = 2; searches && distance <= kFarthest && best.scatter > kExact;
       ++distance) {
    try_shift(by_clocks - distance, kFewestFarPairs);
    try_shift(by_clocks + distance, kFewestFarPairs);
  }
  return best.scatter == kForever ? std::nullopt : std::optional(best);
}

// Where either lane has lost a record, the shift changes.
std::vector<RankLane::Entry> renumbered(LaneEntries reference, LaneEntries own, LaneFit fit,
                                        bool must_overlap) {
  std::vector<RankLane::Entry> entries;
  for (const auto& [collective, number] : own) {
    const auto meets = [&, own_one = collective](std::int64_t place) {
      return place >= 0 && place < std::ssize(reference) &&
             run_together(*reference[static_cast<std::size_t>(place)].collective, *own_one,
                          fit.offset);
    };
    const std::int64_t nearest = place_nearest_to(reference, shifted(collective->end, fit.offset));
    if (must_overlap && !meets(number + fit.shift) && meets(nearest)) fit.shift = nearest - number;
    while (!entries.empty() && entries.back().number >= number + fit.shift) entries.pop_back();
    entries.push_back({collective, number + fit.shift});
  }
  return entries;
}

}  // namespace

LaneComparison compare_lanes(const RankLane& reference, const RankLane& lane) {
  return compare_pairs(sample_pairs(reference.entries, lane.entries, 0), lane.direction, false);
}

bool align_lanes(const RankLane& reference, RankLane& lane, AlignmentRules rules) {
  const LaneEntries all = lane.entries;
  const std::size_t third = (all.size() + 2) / 3;
  for (const LaneEntries part : {all, all.first(third), all.last(third)}) {
    const std::optional<LaneFit> fit = fit_part(reference, lane, part, rules);
    if (!fit) continue;
    std::vector<RankLane::Entry> entries =
        renumbered(reference.entries, all, *fit, rules.must_overlap);
    if (rules.must_overlap &&
        !mostly_run_together(sample_pairs(reference.entries, entries, 0), fit->offset))
      continue;
    lane.entries = std::move(entries);
    return true;
  }
  return false;
}

}  // namespace warptrace
