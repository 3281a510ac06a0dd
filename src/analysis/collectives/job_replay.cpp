#include "analysis/collectives/job_replay.h"

#include <algorithm>
#include <map>

#include "analysis/percentiles.h"

namespace warptrace {
namespace {

// Something that has happened, and when it does in the replay.
struct ReplayedMoment {
  Time recorded = -kForever;
  Time replayed = -kForever;

  void await(const ReplayedMoment& other) {
    recorded = std::max(recorded, other.recorded);
    replayed = std::max(replayed, other.replayed);
  }
  Time gain() const { return recorded - replayed; }
};

}  // namespace

class JobReplay::Run {
 public:
  Run(const Job& job, const JobScenario& scenario)
      : job_(job),
        scenario_(scenario),
        ranks_(job.ranks().size()),
        arrivals_(job.matching().meetings.size()) {
    for (const Index rank : job.judged_ranks()) ranks_[rank].gains.resize(job.visits(rank).size());
  }

  void take(Event event) {
    Rank& rank = ranks_[event.rank];
    const Job::Visit& visit = job_.visits(event.rank)[event.visit];
    const OutlinedCollective& collective = job_.collective(event.rank, visit);
    const auto meetings =
        std::span(job_.matching().meeting_of[event.rank]).subspan(visit.row, visit.meetings);
    Time& gain = rank.gains[event.visit];
    if (event.stage == Stage::kReady) {
      if (scenario_.own_time_saved) rank.gain += scenario_.own_time_saved(event.rank, event.visit);
      gain = rank.gain;
      return;
    }
    ReplayedMoment& stream_free = rank.streams[job_.series(event.rank, visit).stream];
    if (event.stage == Stage::kStarts) {
      ReplayedMoment free{collective.ready, collective.ready - gain};
      free.await(stream_free);
      gain = free.gain();
      for (const Index meeting : meetings) {
        if (meeting != kNone) arrivals_[meeting].await({collective.start, collective.start - gain});
      }
      return;
    }
    ReplayedMoment complete{collective.start, collective.start - gain};
    for (const Index meeting : meetings) {
      if (meeting != kNone) complete.await(arrivals_[meeting]);
    }
    gain = complete.gain() +
           (scenario_.transfer_saved ? scenario_.transfer_saved(event.rank, event.visit) : 0);
    stream_free = {collective.end, collective.end - gain};
    if (collective.blocked > 0) rank.gain = std::min(rank.gain + collective.blocked, gain);
  }

  // Ranks that meet gain alike, but for where the window cuts their last step. Of groups that never
  // meet, the one that gains most counts.
  Time result() const {
    const std::vector<std::vector<Index>> groups = job_.judged_groups();
    Time most = 0;
    for (const std::vector<Index>& group : groups) {
      if (group.size() == 1 && groups.size() < job_.judged_ranks().size()) continue;  // unmatched
      std::vector<Time> gains;
      for (const Index rank : group) gains.push_back(ranks_[rank].gain);
      most = std::max(most, percentiles_of(gains).median);
    }
    return most;
  }

 private:
  struct Rank {
    Time gain = 0;            // of its own work
    std::vector<Time> gains;  // by visit, at the stage that it has reached
    std::map<std::uint32_t, ReplayedMoment> streams;
  };

  const Job& job_;
  const JobScenario& scenario_;
  std::vector<Rank> ranks_;
  std::vector<ReplayedMoment> arrivals_;  // by meeting, of the last rank so far
};

JobReplay::JobReplay(const Job& job) : job_(job) {
  for (const Index rank : job.judged_ranks()) {
    for (Index visit = 0; visit < job.visits(rank).size(); ++visit) {
      if (!job.visits(rank)[visit].is_judged) continue;
      for (const Stage stage : {Stage::kReady, Stage::kStarts, Stage::kEnds})
        events_.push_back({rank, visit, stage});
    }
  }
  std::ranges::stable_sort(events_, {}, [&job](Event event) {
    const Job::Visit& visit = job.visits(event.rank)[event.visit];
    const OutlinedCollective& collective = job.collective(event.rank, visit);
    if (event.stage == Stage::kEnds) return collective.end;
    const Index meeting = job.matching().meeting_of[event.rank][visit.row];
    const bool precedes_all_ends =
        meeting != kNone && job.matching().meetings[meeting].needs_all_ranks;
    const Time latest =
        precedes_all_ends ? job.matching().meetings[meeting].first_end - 1 : kForever;
    return std::min(event.stage == Stage::kReady ? collective.ready : collective.start, latest);
  });
}

Time JobReplay::saving(const JobScenario& scenario) const {
  Run run(job_, scenario);
  for (const Event event : events_) run.take(event);
  return run.result();
}

}  // namespace warptrace
