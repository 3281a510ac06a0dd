#include "analysis/collectives/matching.h"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <ranges>
#include <utility>

#include "analysis/collectives/lanes.h"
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
    for (Index rank = 0; rank < ranks_.size(); ++rank) {
      matching_.clock_corrections.push_back(clocks_.correction(rank));
      matching_.group_of.push_back(clocks_.group_of(rank));
    }
    start_groups_together();
    time_meetings();
    return std::move(matching_);
  }

 private:
  std::map<ChannelKey, std::vector<RankLane>> sort_into_channels() const {
    std::map<ChannelKey, std::vector<RankLane>> channels;
    for (Index rank = 0; rank < ranks_.size(); ++rank) {
      const RankOutline& outline = ranks_[rank];
      std::vector<std::array<std::vector<RankLane>*, 2>> of_series(outline.series.size());
      for (Index row = 0; row < outline.collectives.size(); ++row) {
        const OutlinedCollective& collective = outline.collectives[row];
        const bool lacks_number = collective.sequence == 0;
        std::vector<RankLane>*& lanes = of_series[collective.series][lacks_number ? 1 : 0];
        if (lanes == nullptr)
          lanes = &channels[channel_of(outline, outline.series[collective.series], lacks_number)];
        if (lanes->empty() || lanes->back().rank != rank)
          lanes->push_back({rank, outline.series[collective.series].direction});
        std::vector<RankLane::Entry>& entries = lanes->back().entries;
        entries.push_back({&collective, lacks_number ? std::ssize(entries) : collective.sequence});
      }
    }
    return channels;
  }

  bool have_one_host(const RankLane& one, const RankLane& other) const {
    const std::string& host = ranks_[one.rank].origin.host;
    return !host.empty() && host == ranks_[other.rank].origin.host;
  }

  // One host has one clock, but containers on several may have the same name. Ranks that take turns
  // on a GPU end a collective a time slice or two apart.
  void tie_clocks(const RankLane& reference, const RankLane& lane) {
    constexpr Time kLongestSkew = 5 * kMillisecond;
    if (clocks_.are_tied(reference.rank, lane.rank)) return;
    const auto [ends, offset, scatter] = compare_lanes(reference, lane);
    if (ends.empty()) return;
    const bool is_plainly_off =
        !key_.may_end_apart && std::abs(offset) > kLongestSkew && std::abs(offset) / 10 > scatter;
    const bool shares_clock = have_one_host(reference, lane) && !is_plainly_off;
    clocks_.tie(reference.rank, lane.rank, std::span(ends).first(shares_clock ? 0 : ends.size()));
  }

  // Without a communicator, the lanes may be those of several groups of ranks.
  void match_channel(std::vector<RankLane>& lanes) {
    constexpr std::size_t kMaxGroupsTried = 16;
    for (RankLane& lane : lanes)
      std::ranges::stable_sort(lane.entries, {}, &RankLane::Entry::number);
    std::ranges::stable_sort(lanes, std::greater{}, [](const RankLane& lane) {
      return std::bit_width(lane.entries.size());
    });
    std::vector<std::vector<const RankLane*>> groups;
    for (RankLane& lane : lanes) {
      auto recent = groups | std::views::reverse | std::views::take(kMaxGroupsTried);
      const auto joins = [&](const std::vector<const RankLane*>& members, bool tries_far_shifts) {
        const RankLane& reference = *members.front();
        return !key_.lacks_numbers ||
               align_lanes(reference, lane,
                           {!key_.may_end_apart, clocks_.are_tied(reference.rank, lane.rank),
                            have_one_host(reference, lane), tries_far_shifts});
      };
      auto group =
          std::ranges::find_if(recent, [&](const auto& members) { return joins(members, false); });
      if (group == recent.end() && !groups.empty() && joins(groups.back(), true))
        group = recent.begin();
      if (group == recent.end()) {
        groups.push_back({&lane});
      } else {
        tie_clocks(*group->front(), lane);
        group->push_back(&lane);
      }
    }
    for (const std::vector<const RankLane*>& members : groups) add_meetings(members);
  }

  void add_meetings(const std::vector<const RankLane*>& lanes) {
    struct Part {
      std::int64_t number;
      Index rank;
      Index row;
    };
    std::vector<Part> parts;
    for (const RankLane* lane : lanes) {
      for (const auto& [collective, number] : lane->entries)
        parts.push_back({number, lane->rank,
                         static_cast<Index>(collective - ranks_[lane->rank].collectives.data())});
    }
    std::ranges::sort(parts, {},
                      [](const Part& part) { return std::pair(part.number, part.rank); });
    for (std::span<const Part> rest = parts; !rest.empty();) {
      const std::span<const Part> same =
          std::ranges::equal_range(rest, rest.front().number, {}, &Part::number);
      rest = rest.subspan(same.size());
      // A number that a rank has used twice tells nothing.
      if (same.size() < 2 || std::ranges::adjacent_find(same, {}, &Part::rank) != same.end())
        continue;
      for (const Part& part : same)
        matching_.meeting_of[part.rank][part.row] = static_cast<Index>(matching_.meetings.size());
      matching_.meetings.push_back({.needs_all_ranks = !key_.may_end_apart});
    }
  }

  // Groups that never meet have no common clock, but are judged over one stretch of time.
  void start_groups_together() {
    std::map<Index, std::pair<Index, std::vector<Time>>> groups;  // any rank, and when all start
    for (Index rank = 0; rank < ranks_.size(); ++rank)
      groups.try_emplace(matching_.group_of[rank], rank, 0)
          .first->second.second.push_back(ranks_[rank].judged.start);
    std::optional<std::pair<Index, Time>> first;
    for (auto& [group, members] : groups) {
      auto& [rank, starts] = members;
      if (starts.size() < 2) continue;
      const Time start = percentiles_of(starts).median;
      if (!first) first = {rank, start};
      const JobClocks::Reading reading{first->second, start};
      clocks_.tie(first->first, rank, {&reading, 1});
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
