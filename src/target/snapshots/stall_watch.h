#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>

#include "target/snapshots/usual_steps.h"

namespace warptrace {

// Follows a job's GPU work as it is recorded, and tells when it is far slower than usual.
class StallWatch {
 public:
  struct Stall {
    Time length = 0;
    Time usual = 0;        // a step's median; 0 if no steps are known
    bool is_hang = false;  // a silence that a report would call one
  };

  void set_usual(const std::map<SourceId, UsualStep>& usual);
  // Until it is set again, only silences count: the loop may have changed.
  void doubt_usual();
  bool knows_all_steps() const;

  // Returns the longest time that a step's worth of its operations took, if that was a stall.
  std::optional<Stall> add(const Batch& batch);
  void forget(SourceId source) { processes_.erase(source); }

  // The longest that is going on.
  std::optional<Stall> silence(Time now) const;
  // Whether there is no process, or one that has finished nothing for a second.
  bool is_any_quiet(Time now) const;

 private:
  struct Watched {
    std::optional<UsualStep> usual;
    bool is_doubted = false;
    std::deque<Time> ends;  // of the last step's worth of operations
    Time last_work = -kForever;
    Time longest_operation = 0;
    std::optional<Time> unfinished_since;
  };

  static Time shortest_stall(const UsualStep& usual);

  std::map<SourceId, Watched> processes_;
};

}  // namespace warptrace
