#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "analysis/derived/code_preparation.h"
#include "analysis/percentiles.h"
#include "analysis/selection.h"
#include "analysis/stacks/host_rests.h"

namespace warptrace {

// The steady steps of a program's loop: those after its warm-up. They follow each other without
// holes, so the time between two iterations is part of the second.
//
// The host may be many steps ahead of the GPU, so a step has two intervals: when its work was
// issued, and when it took place, which ends as both the host and the GPU are done with it.
class Steps {
 public:
  Steps(const Trace& trace, const Dependencies& dependencies, const CodePreparation& preparation,
        const HostRests& rests, const Selection& selection, const Scope& scope);

  // 0 if there is no loop. Then they have no times.
  std::size_t count() const { return issued_.empty() ? 0 : issued_.size() - 1 - first_; }

  Interval issued(std::size_t step) const { return between(issued_, step, step + 1); }
  Interval time(std::size_t step) const { return between(done_, step, step + 1); }
  Interval issued() const { return between(issued_, 0, count()); }
  Interval time() const { return between(done_, 0, count()); }
  const Percentiles& lengths() const { return lengths_; }

  // Whether the loop ran before the trace begins, so that there is no start-up to speak of.
  bool began_earlier() const { return began_earlier_; }

  // Whether they are a server's requests, between which it has nothing to do.
  bool are_requests() const { return !serving_.parts().empty(); }
  // The part of a stretch of host time that can be lost: in a request or else outside the rests,
  // in the selected ranges, and recorded.
  Time time_at_work(const Scope& scope, Index process, Interval stretch) const {
    return std::min(
        {scope.selected_time(process, stretch),
         duration(stretch) - (pauses_.empty() ? 0 : pauses_[process].length_in(stretch)),
         are_requests() ? serving_.length_in(stretch)
                        : duration(stretch) - rests_.length_in(process, stretch)});
  }

  // Where the loop is, if there are several.
  Index process() const { return process_; }
  Index device() const { return device_; }

  std::string_view found_by() const { return found_by_; }  // "profiler", "range" or "repetition"
  const std::string& name() const { return name_; }        // of the range, or ""

 private:
  Interval between(const Table<Time>& times, std::size_t from, std::size_t to) const {
    return {times[first_ + from], times[first_ + to]};
  }
  void find(const Trace& trace, const Dependencies& dependencies,
            const CodePreparation& preparation, std::string_view wanted);
  void time_steps(const Trace& trace, const Dependencies& dependencies, const Scope& scope,
                  bool is_resumed);
  void skip_earlier_steps(const Trace& trace, std::optional<Time> resumes_at);
  void skip_warm_up(const CodePreparation& preparation);
  bool account_for_gpu_time(const Trace& trace) const;
  Percentiles measure() const;

  const HostRests& rests_;
  Table<Time> issued_;  // the moments between steps
  Table<Time> done_;
  std::size_t first_ = 0;
  Percentiles lengths_;
  IntervalSet serving_;
  std::vector<IntervalSet> pauses_;  // by process
  bool began_earlier_ = false;
  Index process_ = 0;
  Index device_ = 0;
  std::string_view found_by_;
  std::string name_;
};

}  // namespace warptrace
