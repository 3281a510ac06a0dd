#include "analysis/collectives/matching.h"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <ranges>
#include <tuple>

#include "analysis/collectives/job_clocks.h"
#include "analysis/percentiles.h"

namespace warptrace {
namespace {

// What the ranks that meet have in common. Channels sort with the best witnesses of the clocks
// first.
struct ChannelKey {
  bool may_end_apart = false;
  bool lacks_numbers = false;
  std::uint64_t communicator = 0;
  std::int32_t sender = kUnknown;
  std::int32_t receiver = kUnknown;
  std::string_view name;
  std::uint64_t captured_as = 0;
  std::uint32_t stream = 0;
  std::uint8_t part = 0;

  auto operator<=>(const ChannelKey&) const = default;
};

ChannelKey channel_of(const RankOutline& rank, const CollectiveSeries& series, bool lacks_numbers) {
  ChannelKey key{.may_end_apart = series.peer != kUnknown || !needs_all_ranks(series.kind),
                 .lacks_numbers = lacks_numbers,
                 .communicator = series.communicator,
                 .captured_as = series.captured_as,
                 .part = series.part};
  if (series.peer == kUnknown) {
    key.name = series.name;
    if (series.communicator == 0) key.stream = series.stream;
    return key;
  }
  key.sender = series.rank != kUnknown ? series.rank : rank.origin.rank.value_or(kUnknown);
  key.receiver = series.peer;
  if (series.direction == CollectiveKind::kReceive) std::swap(key.sender, key.receiver);
  return key;
}

// A rank's collectives in one channel. Those with the same number, in any lanes, meet.
struct Lane {
  Index rank = 0;
  std::vector<Index> rows;
  std::int64_t shift = 0;  // without sequence numbers: the number of its first row
};

struct Agreement {
  std::int64_t shift = 0;
  Time scatter = kForever;  // of the differences between the ends
};

class Matcher {
 public:
  explicit Matcher(std::vector<RankOutline>& ranks) : ranks_(ranks), clocks_(ranks) {
    for (const RankOutline& rank : ranks)
      matching_.meeting_of.emplace_back(rank.collectives.size(), kNone);
  }

  Matching run() && {
    for (auto& [key, lanes] : sort_into_channels()) {
      key_ = key;
      if (lanes.size() > 1) match_channel(lanes);
    }
    time_meetings();
    for (Index rank = 0; rank < ranks_.size(); ++rank)
      matching_.clock_corrections.push_back(clocks_.correction(rank));
    return std::move(matching_);
  }

 private:
  using Pairs = std::vector<std::pair<const OutlinedCollective*, const OutlinedCollective*>>;

  std::map<ChannelKey, std::vector<Lane>> sort_into_channels() const {
    std::map<ChannelKey, std::vector<Lane>> channels;
    for (Index rank = 0; rank < ranks_.size(); ++rank) {
      const RankOutline& outline = ranks_[rank];
      std::vector<std::array<std::vector<Lane>*, 2>> of_series(outline.series.size());
      for (Index row = 0; row < outline.collectives.size(); ++row) {
        const OutlinedCollective& collective = outline.collectives[row];
        const bool lacks_number = collective.sequence == 0;
        std::vector<Lane>*& lanes = of_series[collective.series][lacks_number ? 1 : 0];
        if (lanes == nullptr)
          lanes = &channels[channel_of(outline, outline.series[collective.series], lacks_number)];
        if (lanes->empty() || lanes->back().rank != rank) lanes->push_back({rank});
        lanes->back().rows.push_back(row);
      }
    }
    return channels;
  }

  const OutlinedCollective& at(const Lane& lane, Index row) const {
    return ranks_[lane.rank].collectives[row];
  }

  std::int64_t number_at(const Lane& lane, std::size_t place) const {
    return key_.lacks_numbers ? lane.shift + static_cast<std::int64_t>(place)
                              : at(lane, lane.rows[place]).sequence;
  }

  // Some of those that meet, spread over the lanes.
  Pairs sample_pairs(const Lane& reference, const Lane& lane) const {
    constexpr std::size_t kSampled = 96;
    const auto place_of = [this](const Lane& in, std::int64_t number) {
      const auto places = std::views::iota(std::size_t{0}, in.rows.size());
      return static_cast<std::size_t>(
          std::ranges::partition_point(
              places, [&](std::size_t place) { return number_at(in, place) < number; }) -
          places.begin());
    };
    const std::size_t first = place_of(lane, number_at(reference, 0));
    const std::size_t end = place_of(lane, number_at(reference, reference.rows.size() - 1) + 1);
    Pairs pairs;
    // An odd stride reaches all the collectives of a step.
    for (std::size_t place = first; place < end; place += ((end - first) / kSampled) | 1) {
      const std::size_t theirs = place_of(reference, number_at(lane, place));
      if (theirs < reference.rows.size() && number_at(reference, theirs) == number_at(lane, place))
        pairs.emplace_back(&at(reference, reference.rows[theirs]), &at(lane, lane.rows[place]));
    }
    return pairs;
  }

  // A sender may be done before its receiver has come.
  std::vector<JobClocks::Reading> common_ends(const Lane& lane, const Pairs& pairs) const {
    std::vector<JobClocks::Reading> readings;
    for (const auto& [theirs, own] : pairs) {
      const CollectiveSeries& series = ranks_[lane.rank].series[own->series];
      const bool receiver_waited = series.direction == CollectiveKind::kReceive
                                       ? duration(*own) >= duration(*theirs)
                                       : duration(*theirs) >= duration(*own);
      if (series.peer == kUnknown || receiver_waited) readings.push_back({theirs->end, own->end});
    }
    return readings;
  }

  static bool overlap_mostly(const Pairs& pairs, Time offset) {
    constexpr Time kClockError = 10 * kMicrosecond;
    return 5 * std::ranges::count_if(
                   pairs,
                   [offset](const auto& pair) {
                     return pair.second->start + offset <= pair.first->end + kClockError &&
                            pair.first->start <= pair.second->end + offset + kClockError;
                   }) >=
           4 * std::ssize(pairs);
  }

  Time offset_between(const Lane& reference, const Lane& lane, const Pairs& pairs) const {
    const std::vector<JobClocks::Reading> ends = common_ends(lane, pairs);
    return ends.empty() || clocks_.are_tied(reference.rank, lane.rank) ? 0 : median_offset(ends);
  }

  // The shift with which the clocks are right as they are.
  std::int64_t shift_by_clocks(const Lane& reference, const Lane& lane) const {
    const auto end_of_row = [&](Index row) { return at(reference, row).end; };
    std::vector<Time> shifts;
    for (std::size_t place = 0; place < lane.rows.size(); place += lane.rows.size() / 16 + 1) {
      const Time end = at(lane, lane.rows[place]).end;
      auto nearest = std::ranges::lower_bound(reference.rows, end, {}, end_of_row);
      if (nearest == reference.rows.end() ||
          (nearest != reference.rows.begin() &&
           end - end_of_row(nearest[-1]) < end_of_row(*nearest) - end))
        --nearest;
      const bool is_outside = end < at(reference, reference.rows.front()).start ||
                              at(lane, lane.rows[place]).start > end_of_row(reference.rows.back());
      if (!is_outside)
        shifts.push_back(nearest - reference.rows.begin() - static_cast<Time>(place));
    }
    return shifts.empty() ? 0 : percentiles_of(shifts).median;
  }

  // Steps resemble each other, so a wrong shift may fit too, but far less exactly than the right
  // one.
  bool align(const Lane& reference, Lane& lane) const {
    const std::int64_t by_clocks = shift_by_clocks(reference, lane);
    const std::int64_t by_ends = std::ssize(reference.rows) - std::ssize(lane.rows);
    const std::size_t shorter = std::min(reference.rows.size(), lane.rows.size());
    Agreement best;
    for (const std::int64_t shift :
         {by_clocks, std::int64_t{0}, by_ends, by_clocks - 1, by_clocks + 1}) {
      lane.shift = shift;
      const Pairs pairs = sample_pairs(reference, lane);
      if (pairs.size() < std::min<std::size_t>(shorter, 4)) continue;
      const Time offset = offset_between(reference, lane, pairs);
      if (!key_.may_end_apart && !overlap_mostly(pairs, offset)) continue;
      const Time scatter = scatter_of(pairs, offset);
      if (scatter < best.scatter / 2) best = {shift, scatter};
    }
    lane.shift = best.shift;
    return best.scatter != kForever;
  }

  static Time scatter_of(const Pairs& pairs, Time offset) {
    std::vector<Time> errors;
    for (const auto& [theirs, own] : pairs)
      errors.push_back(std::abs(theirs->end - own->end - offset));
    return percentiles_of(errors).median;
  }

  // One host has one clock, but containers on several may have the same name.
  void tie_clocks(const Lane& reference, const Lane& lane) {
    if (clocks_.are_tied(reference.rank, lane.rank)) return;
    const Pairs pairs = sample_pairs(reference, lane);
    const std::vector<JobClocks::Reading> ends = common_ends(lane, pairs);
    if (ends.empty()) return;
    const std::string& host = ranks_[lane.rank].origin.host;
    const Time offset = median_offset(ends);
    const bool is_plainly_off =
        std::abs(offset) > kMillisecond && std::abs(offset) / 10 > scatter_of(pairs, offset);
    const bool shares_clock = !host.empty() && host == ranks_[reference.rank].origin.host &&
                              (key_.may_end_apart || !is_plainly_off);
    clocks_.tie(reference.rank, lane.rank, std::span(ends).first(shares_clock ? 0 : ends.size()));
  }

  // Without a communicator, the lanes may be those of several groups of ranks.
  void match_channel(std::vector<Lane>& lanes) {
    constexpr std::size_t kMaxGroupsTried = 16;
    if (!key_.lacks_numbers) {
      for (Lane& lane : lanes)
        std::ranges::stable_sort(lane.rows, {}, [&](Index row) { return at(lane, row).sequence; });
    }
    std::ranges::stable_sort(lanes, std::greater{},
                             [](const Lane& lane) { return std::bit_width(lane.rows.size()); });
    std::vector<std::vector<const Lane*>> groups;
    for (Lane& lane : lanes) {
      auto recent = groups | std::views::reverse | std::views::take(kMaxGroupsTried);
      const auto group = std::ranges::find_if(recent, [&](const std::vector<const Lane*>& members) {
        return !key_.lacks_numbers || align(*members.front(), lane);
      });
      if (group == recent.end()) {
        lane.shift = 0;
        groups.push_back({&lane});
      } else {
        tie_clocks(*group->front(), lane);
        group->push_back(&lane);
      }
    }
    for (const std::vector<const Lane*>& members : groups) add_meetings(members);
  }

  void add_meetings(const std::vector<const Lane*>& lanes) {
    std::vector<std::tuple<std::int64_t, Index, Index>> numbered;
    for (const Lane* lane : lanes) {
      for (std::size_t place = 0; place < lane->rows.size(); ++place)
        numbered.emplace_back(number_at(*lane, place), lane->rank, lane->rows[place]);
    }
    std::ranges::sort(numbered);
    for (auto first = numbered.begin(); first != numbered.end();) {
      const auto end = std::find_if(first, numbered.end(), [&](const auto& one) {
        return std::get<0>(one) != std::get<0>(*first);
      });
      if (std::get<1>(*first) != std::get<1>(end[-1])) {
        for (const auto& [number, rank, row] : std::span(first, end))
          matching_.meeting_of[rank][row] = static_cast<Index>(matching_.meetings.size());
        matching_.meetings.push_back({.needs_all_ranks = !key_.may_end_apart});
      }
      first = end;
    }
  }

  void time_meetings() {
    for (Index rank = 0; rank < ranks_.size(); ++rank) {
      for (Index row = 0; row < ranks_[rank].collectives.size(); ++row) {
        if (matching_.meeting_of[rank][row] == kNone) continue;
        const OutlinedCollective& collective = ranks_[rank].collectives[row];
        Meeting& meeting = matching_.meetings[matching_.meeting_of[rank][row]];
        ++meeting.ranks;
        meeting.first_end = std::min(meeting.first_end, collective.end);
        if (collective.start <= meeting.last_start) continue;
        meeting.last_start = collective.start;
        meeting.last_rank = rank;
      }
    }
    // What is left of the clocks' error must not let a collective end before it is complete.
    for (Meeting& meeting : matching_.meetings) {
      if (meeting.needs_all_ranks)
        meeting.last_start = std::min(meeting.last_start, meeting.first_end);
    }
  }

  std::vector<RankOutline>& ranks_;
  JobClocks clocks_;
  ChannelKey key_;  // of the channel at hand
  Matching matching_;
};

}  // namespace

Matching match_collectives(std::vector<RankOutline>& ranks) { return Matcher(ranks).run(); }

}  // namespace warptrace
