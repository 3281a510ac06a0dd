#pragma once

#include <functional>
#include <vector>

#include "analysis/collectives/job.h"

namespace warptrace {

// One change to a job. Whatever is left empty stays as it was recorded.
struct JobScenario {
  // What a rank saves of a visit's own time, or of its transfer. They take the visit's index.
  std::function<Time(Index rank, Index visit)> own_time_saved;
  std::function<Time(Index rank, Index visit)> transfer_saved;
};

// Runs a job's window again, and says how much sooner it ends.
//
// A collective starts when its rank is ready and its stream is free, and ends as long after the
// last of its ranks has come as it did. A rank goes on behind a collective that blocked it only
// once that has ended. Since the replay reckons in what each of these gains on its recorded time,
// the unchanged job gains exactly nothing, and the recorded order of events is one in which to work
// through them.
class JobReplay {
 public:
  explicit JobReplay(const Job& job);

  Time saving(const JobScenario& scenario) const;

 private:
  enum class Stage : std::uint8_t { kReady, kStarts, kEnds };

  struct Event {
    Index rank;
    Index visit;
    Stage stage;
  };
  class Run;

  const Job& job_;
  std::vector<Event> events_;
};

}  // namespace warptrace
