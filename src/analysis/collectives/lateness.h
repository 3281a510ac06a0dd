#pragma once

#include <vector>

#include "analysis/collectives/job_replay.h"

namespace warptrace {

// Who waits for whom in a job's window, and which ranks have more to do than the others.
class Lateness {
 public:
  struct Rank {
    std::uint64_t matched = 0;    // of its collectives
    std::uint64_t came_last = 0;  // to this many of those
    Time waiting = 0;
    Time caused = 0;  // the others' waiting for it, added up
    Time blocked = 0;
    Time excess = 0;  // its own time, beyond that of the median rank or of those that it meets
    Time kernel_excess = 0;  // likewise of its kernels' time; may be negative
    bool is_steady = false;  // it has some excess all through the window

    bool is_slow_on_gpu() const { return kernel_excess > excess / 2; }
  };

  explicit Lateness(const Job& job);

  const Rank& of(Index rank) const { return ranks_[rank]; }

  // In which each rank saves that much of its own time: first where it takes longer than is usual
  // at that point, and the rest evenly. It refers to this object.
  JobScenario saving_own_time(const std::vector<Time>& by_rank) const;
  // In which no rank ever takes longer than is usual.
  JobScenario evening_out() const;

 private:
  void count_waits();
  void find_usual_times();
  void join_simultaneous(Index rank);
  void find_excesses(const std::vector<Index>& group);
  void find_kernel_excesses(const std::vector<Index>& group);
  Time delay_of(Index rank, Index visit) const;

  const Job& job_;
  std::vector<Rank> ranks_;
  // By rank and visit: the median own time of the ranks that it meets there, or else its own
  // median.
  std::vector<std::vector<Time>> usual_;
};

}  // namespace warptrace
