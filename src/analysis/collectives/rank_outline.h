// A job is judged without having its ranks in memory together. Each is reduced to an outline, which
// holds no rows of its trace, and the outlines are joined.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/findings/finding.h"
#include "analysis/trace_view.h"

namespace warptrace {

// A rank's collectives that meet the same ranks, one after the other.
struct CollectiveSeries {
  std::string name;
  CollectiveKind kind = CollectiveKind::kUnspecified;       // of the kernel
  CollectiveKind direction = CollectiveKind::kUnspecified;  // kSend or kReceive, if it has a peer
  std::uint64_t communicator = 0;
  std::uint32_t size = 0;
  std::int32_t rank = kUnknown;  // both as the communicator counts
  std::int32_t peer = kUnknown;
  std::uint64_t captured_as = 0;  // a graph repeats the call with this number
  std::uint32_t stream = 0;       // counts the rank's streams with collectives; 0 for graphs
  std::uint8_t part = 0;
  bool shares_kernel = false;  // with the one before it, which has the bytes and the blocked time

  auto operator<=>(const CollectiveSeries&) const = default;
};

struct OutlinedCollective {
  Time start = 0;
  Time end = 0;
  Time ready = 0;     // from when only earlier collectives in its stream held it up
  Time blocked = 0;   // up to its end, the rank's own work waited this long for it
  Time computed = 0;  // the time of the rank's other kernels until it was ready, from some moment
  std::uint64_t bytes = 0;
  std::uint32_t sequence = 0;  // 0 if unknown
  Index series = 0;
};

// One rank's work on one GPU.
struct RankOutline {
  Evidence origin;  // who and where it is; the rest is about the collective that blocked it longest
  std::uint32_t world_size = 0;
  Time clock_origin = 0;  // subtracting it gives the report's times

  // Its steps or, without any, all its work.
  Interval judged;
  std::uint64_t steps = 0;
  Time compute_time = 0;
  Time held_back = 0;  // its GPU had work from it, and ran none
  // In that time. Only the largest are kept, and all others took less than the last of those.
  std::vector<std::pair<std::string, Time>> kernels;
  std::vector<LineShare> idle_lines;
  std::vector<LineShare> blocked_lines;
  std::vector<Finding> findings;

  std::vector<CollectiveSeries> series;
  std::vector<OutlinedCollective> collectives;  // by their start
  bool is_trimmed = false;                      // it has only the last of them

  // "rank 3", or "GPU 3" if nothing gives it a rank.
  std::string name() const;
  // Ranks are matched in this order.
  auto order() const { return std::tie(origin.rank, origin.host, origin.gpu); }
  // Null if it has none with that id.
  const Finding* finding(std::string_view id) const;
  // Adds the next piece of its recording.
  void append(RankOutline next);
  void keep_last(std::size_t count);

  // Those on its trace's clock.
  void for_each_time(const auto& change) {
    change(judged.start);
    change(judged.end);
    for (OutlinedCollective& collective : collectives) {
      for (Time* time : {&collective.start, &collective.end, &collective.ready}) change(*time);
    }
  }
};

// One for each GPU on which a rank's view has collectives that start in `own`.
std::vector<RankOutline> outline_rank(const TraceView& rank, Interval own,
                                      const std::vector<Finding>& findings);

// The outlines of a job, within a bound on their memory.
class RankOutlines {
 public:
  // They and their judging take about a tenth of that.
  explicit RankOutlines(std::uint64_t memory_limit);
  RankOutlines() = default;

  void add(RankOutline outline);
  // For a later piece of the recording that they are from.
  void append(RankOutline next);

  std::vector<RankOutline>& list() { return outlines_; }
  const std::vector<RankOutline>& list() const { return outlines_; }

 private:
  void bound(RankOutline& grown, std::size_t size_before);

  static constexpr std::size_t kMostCollectives = std::size_t{1} << 18;

  std::vector<RankOutline> outlines_;
  std::size_t most_ = kMostCollectives;  // of all ranks together
  std::size_t held_ = 0;
  std::size_t most_per_rank_ = SIZE_MAX;
};

}  // namespace warptrace
