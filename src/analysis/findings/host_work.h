#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/findings/fixes.h"
#include "analysis/trace_view.h"

namespace warptrace {

// What the host did in stretches that kept the GPU waiting, by the stack samples.
class HostWork {
 public:
  struct Account {
    std::string sentence;  // without its full stop; "" if nothing was sampled
    std::optional<Remedy> remedy;
    std::vector<LineShare> where;
  };

  explicit HostWork(const TraceView& view) : view_(view), samples_(view.host_samples()) {}

  // `before` is the process's last call until then, which is all that is known without samples.
  void add(Index thread, Interval stretch, const Call* before);

  // The places' times add up to at most `total`.
  Account explain(Time total) const;
  // Of all that it did, and not only of its main activity.
  std::vector<LineShare> lines(Time total) const;

 private:
  struct Stretch : Interval {
    Index thread;
  };

  HostProfile other_threads(bool with_rests = false) const;
  bool is_frameworks_overhead(const TimeByStack& stacks, Time total) const;
  void explain_workers(Account& account, Time time) const;
  void explain_other_thread(Account& account, Activity activity, Time time) const;

  const TraceView& view_;
  const HostSamples& samples_;
  std::vector<Stretch> stretches_;
  HostProfile profile_;
  TimeByStack calls_before_;
};

}  // namespace warptrace
