// Where each rank stood when its trace ended. It holds no rows of the trace, so it outlives it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/trace_view.h"

namespace warptrace {

// A collective that has not ended, or a function of NCCL's that has not returned.
struct PendingCollective {
  std::string name;
  std::uint64_t bytes = 0;
  std::vector<CollectiveCall> calls;  // at least one, though it may say nothing
  Time since = 0;                     // from the trace's origin
  Time length = 0;
  bool is_hang =
      false;          // it has lasted far longer than anything before, and the run did not end well
  std::string until;  // what ended the wait
  std::vector<LineShare> where;

  // For one that is known by its call alone.
  void take_from(const CollectiveCall& call);
};

// What a rank has called in one communicator.
struct CommunicatorUse {
  std::int32_t rank = kUnknown;
  std::vector<CollectiveCall> latest;  // of its collectives, without sends and receives
};

struct RankStanding {
  std::optional<std::int32_t> rank;
  std::uint32_t pid = 0;
  std::string file;  // if there are several
  std::uint32_t world_size = 0;
  Time wall_origin = 0;  // of its clock
  Interval life;         // on that clock, until it was last seen
  std::optional<PendingCollective> pending;
  // It has long called nothing, and tracing began too late to see what its GPU is in. This has no
  // calls.
  std::optional<PendingCollective> untraced_wait;
  std::map<std::uint64_t, CommunicatorUse> communicators;
  std::optional<Time>
      exited_at;     // from the trace's origin, if it was gone long before the trace's end
  std::string exit;  // how its command ended, if the trace has only this rank
  std::vector<LineShare> where;  // its main thread

  // A rank's helper processes have its number too, but do not.
  bool communicates() const { return pending || !communicators.empty(); }
};

// Of the processes that have a rank or communicate. `steps` tell how long a wait is usual, and may
// be null.
std::vector<RankStanding> find_rank_standings(const TraceView& view, const Steps* steps);

}  // namespace warptrace
