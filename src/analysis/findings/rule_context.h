// What the rules work with.
#pragma once

#include <cstdint>
#include <optional>
#include <ranges>
#include <string>
#include <vector>

#include "analysis/findings/fixes.h"
#include "analysis/findings/rules.h"
#include "analysis/kernels/fusible_groups.h"
#include "analysis/replay.h"
#include "analysis/steps/slow_steps.h"
#include "analysis/trace_view.h"

namespace warptrace {

// The instances of one cause, and the worst among them.
struct Instances {
  explicit Instances(const RuleContext& context);

  std::uint64_t count = 0;
  Time total = 0;
  Interval worst;
  const Operation* operation = nullptr;  // of the worst instance, if it has one
  const Call* call = nullptr;

  // Each is put down to the line of its call, or else to that of its operation.
  void add(Interval span, const Operation* its_operation, const Call* its_call = nullptr);
  std::vector<LineShare> where() const;

 private:
  void attribute(Interval span, const Operation* its_operation, const Call* its_call);

  const TraceView* view_;
  const CallSites* sites_;  // null without stacks
  TimeByStack by_stack_;
  // Those without a line, as of XLA's threads, go to what the main thread was sampled in.
  Time without_line_ = 0;
  HostProfile meanwhile_;
};

// One phase of one rank's work. The rules see only that phase's operations and calls, and among the
// steps not the slow ones, which have rules of their own.
class RuleContext {
 public:
  // `its_devices` are those during the phase.
  RuleContext(const TraceView& its_view, const GpuTimings& its_timings, Phase its_phase,
              const std::vector<DeviceSummary>& its_devices);

  const TraceView& view;
  const Trace& trace;
  const Dependencies& dependencies;
  const Blockers& blockers;
  const GpuTimings& timings;
  const std::vector<DeviceSummary>& devices;
  const Phase phase;
  std::vector<SlowStep> slow_steps;

  // The host's time in the phase.
  Interval judged() const { return judged_; }
  // From its first kernel's launch to its last operation's end. What lies outside is set-up or a
  // final wait, which a replay leaves alone.
  Interval run() const { return run_; }
  // What savings are shares of.
  Time length() const { return length_; }
  bool matters(Time time) const { return time > 0 && is_worth_reporting(time, length_); }

  bool is_in_run(const Call& call) const {
    return call.start >= run_.start && call.start <= last_issue_ && !is_in_slow_step(call.start);
  }
  bool is_in_run(const Operation& operation) const {
    return is_in_run_[static_cast<std::size_t>(&operation - trace.operations.data())];
  }
  // The indices of those that are.
  auto operations() const {
    return std::views::iota(first_operation_, end_of_operations_) |
           std::views::filter([this](Index index) { return is_in_run_[index]; });
  }
  auto calls() const {
    const auto all = starting_in(trace.calls, {run_.start, last_issue_ + 1});
    const auto first = static_cast<Index>(all.data() - trace.calls.data());
    return std::views::iota(first, static_cast<Index>(first + all.size())) |
           std::views::filter(
               [this](Index call) { return !is_in_slow_step(trace.calls[call].start); });
  }

  // From this length on, host work between two calls is a task of its own.
  Time long_host_work() const { return long_host_work_.get(*this).time; }

  const std::vector<FusibleGroup>& fusible_groups() const { return fusible_.get(*this).groups; }

  CallKind kind_of(const Call& call) const { return dependencies.call_kinds[call.name]; }
  Time idle(IdleCause cause) const;  // summed over the devices

  bool communicates(const Operation& operation) const {
    return view.kernel_classes().communicates(operation);
  }

  // A copy to the host that is too small for anything but a decision on the host.
  bool is_read_back(const Operation& operation) const;
  // Whether the call is such a copy, or the wait right behind one.
  bool serves_read_back(Index call) const;

  // The thread's next call if that is a wait, or kNone.
  Index wait_behind(Index call) const;
  // From the start of a copy's call to the end of the copy, the call and a wait right behind that.
  Interval time_taken_by(const Operation& copy) const;

  // Whether any of the trace's operations may be of this kind, which spares a look at them all.
  bool may_have(WorkKind kind) const {
    return std::ranges::find(trace.works, kind, &Work::kind) != trace.works.end();
  }

  // Whether it is a cudaFree that took far too long for one and had no work to wait for. Libraries
  // make such a call as they start, and their loading shows in it.
  bool starts_library(Index index) const;

  std::string name_of(const Operation& operation) const;  // "spin on stream 13"
  // "4 waits a step" and "1.20 ms a step" where every step has some, and otherwise the totals.
  std::string how_many(std::uint64_t count, std::string_view noun,
                       std::string_view plural = {}) const;
  std::string how_long(Time total) const;
  // Both: "4 waits a step (1.20 ms)".
  std::string tally(const Instances& instances, std::string_view noun,
                    std::string_view plural = {}) const;
  std::string fix(Remedy remedy) const { return fix_for(remedy, view.traits()); }

  // The finding with its evidence and its saving, if the scenario saves enough. The saving is at
  // most the instances' total.
  std::optional<Finding> estimate_saving(const Scenario& scenario, const Instances& instances,
                                         Finding finding) const;
  // The finding with its evidence. The worst instance's range is added to the message.
  Finding with_evidence(const Instances& instances, Finding finding) const;

  double model_error() const;  // as Findings::model_error

 private:
  // Of the replay of the unchanged program.
  struct UnchangedEnd {
    explicit UnchangedEnd(const RuleContext& context);
    Time time;
  };

  struct LongHostWork {
    explicit LongHostWork(const RuleContext& context);
    Time time = kLongHostWork;
  };

  struct Fusible {
    explicit Fusible(const RuleContext& context);
    std::vector<FusibleGroup> groups;
  };

  bool is_in_each_step(std::uint64_t count) const {
    return step_count_ > 1 && 10 * count >= 9 * step_count_;
  }
  void leave_out_waits_for_workers();
  void find_operations(bool starts_with_kernel);
  bool is_in_slow_step(Time issued) const { return replayed_.unchanged.contains(issued); }
  const Call* call_of(const Instances& instances) const;
  const Operation* operation_of(const Instances& instances) const;
  const Range* range_around(const Instances& instances) const;

  Interval judged_;
  Interval run_{kForever, -kForever};
  Time length_ = 0;
  Time last_issue_ = -kForever;
  std::uint64_t step_count_ = 0;  // 0 unless the phase is that of the steps
  ReplayedPart replayed_;
  Index first_operation_ = 0;
  Index end_of_operations_ = 0;
  std::vector<bool> is_in_run_;   // by operation
  std::vector<bool> reads_back_;  // by call
  Lazy<UnchangedEnd> unchanged_end_;
  Lazy<LongHostWork> long_host_work_;
  Lazy<Fusible> fusible_;
};

// Of the kernels that take over a quarter of the run in one launch shape, the heaviest suspect.
Instances dominant_launch(const RuleContext& context,
                          const std::function<bool(const Operation&)>& is_suspect);

}  // namespace warptrace
