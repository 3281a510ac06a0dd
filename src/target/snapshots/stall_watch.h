#pragma once

#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "target/snapshots/usual_steps.h"
#include "trace/stall_property.h"

namespace warptrace {

struct Stall : RecordedStall {
  SourceId source = 0;
  bool is_hang = false;  // a silence that a report would call one

  Time length() const { return duration(span); }
};

// Follows each process's GPU work as it is recorded, and tells when it is far slower than usual.
class StallWatch {
 public:
  void set_usual(const std::map<SourceId, UsualStep>& usual);
  bool knows_all_steps() const;
  // Work from before this time does not show what is usual now.
  Time last_change() const { return last_change_; }

  // Returns the longest time that a step's worth of its operations took, if that was a stall.
  std::optional<Stall> add(const Batch& batch);
  void forget(SourceId source) {
    processes_.erase(source);
    pids_.erase(source);
  }

  // Those that are going on, the gravest first.
  std::vector<Stall> silences(Time now) const;
  // Leaves its present silence out from now on.
  void dismiss_silence(SourceId source);
  // Whether there is no process, or one that has finished nothing for a second.
  bool is_any_quiet(Time now) const;

 private:
  struct Watched {
    std::optional<UsualStep> usual;
    bool is_doubted = false;  // its loop may have changed, so only silences count
    bool is_dismissed = false;
    std::deque<Time> ends;  // of the last step's worth of operations
    std::optional<Time> fast_since;
    Time last_work = -kForever;
    Time longest_operation = 0;
    Time longest_stall = 0;  // that it has come back from
    std::optional<Time> unfinished_since;
  };

  Interval slowest_stretch(Watched& process, const UsualStep& usual, const std::vector<Time>& ends);
  void doubt(Watched& process, Time now);
  std::uint32_t pid_of(SourceId source) const;

  std::map<SourceId, Watched> processes_;
  std::map<SourceId, std::uint32_t> pids_;
  Time last_change_ = -kForever;
};

}  // namespace warptrace
