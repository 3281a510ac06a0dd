// What the rules work with.
#pragma once

#include <cstdint>
#include <future>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "analysis/findings/rules.h"
#include "analysis/replay.h"
#include "analysis/trace_view.h"

namespace warptrace {

// The instances of one cause, and the worst among them.
struct Instances {
  std::uint64_t count = 0;
  Time total = 0;
  Interval worst;
  const Operation* operation = nullptr;  // of the worst instance, if it has one
  const Call* call = nullptr;

  void add(Interval span, const Operation* its_operation, const Call* its_call = nullptr);
};

class RuleContext {
 public:
  RuleContext(const TraceView& view, const std::vector<DeviceSummary>& its_devices);

  const Trace& trace;
  const Dependencies& dependencies;
  const Blockers& blockers;
  const std::vector<DeviceSummary>& devices;

  // From the first kernel's launch to the last operation's end. What lies outside is set-up or a
  // final wait, and no finding.
  Interval run() const { return run_; }
  bool is_in_run(const Call& call) const {
    return call.start >= run_.start && call.start < last_issue_;
  }
  bool is_in_run(const Operation& operation) const {
    return issue_time(trace, operation) >= run_.start;
  }
  bool matters(Time time) const { return time > 0 && is_worth_reporting(time, duration(run_)); }

  CallKind kind_of(const Call& call) const { return dependencies.call_kinds[call.name]; }
  Time idle(IdleCause cause) const;  // summed over the devices

  bool communicates(const Operation& operation) const { return communicates_[operation.work]; }

  // A copy to the host that is too small for anything but a decision on the host.
  bool is_read_back(const Operation& operation) const;
  // Whether the call is such a copy, or the wait right behind one.
  bool serves_read_back(Index call) const;

  // Whether any of the trace's operations may be of this kind, which spares a look at them all.
  bool may_have(WorkKind kind) const {
    return std::ranges::find(trace.works, kind, &Work::kind) != trace.works.end();
  }

  // Whether it is a cudaFree that took far too long for one and had no work to wait for. Libraries
  // make such a call as they start, and their loading shows in it.
  bool starts_library(Index index) const;

  std::string name_of(const Operation& operation) const;  // "spin on stream 13"

  // The finding with its evidence and its saving, if the scenario saves enough.
  std::optional<Finding> estimate_saving(const Scenario& scenario, const Instances& instances,
                                         Finding finding) const;
  // The finding with its evidence. The worst instance's range is added to the message.
  Finding with_evidence(const Instances& instances, Finding finding) const;

  // As Findings::model_error. To be called after all rules have ended.
  std::optional<double> model_error() const;

 private:
  const Call* call_of(const Instances& instances) const;
  const Operation* operation_of(const Instances& instances) const;
  const Range* range_around(const Instances& instances) const;

  Interval run_{kForever, -kForever};
  Time last_issue_ = -kForever;
  std::vector<bool> communicates_;  // by work
  std::vector<bool> reads_back_;    // by call
  mutable std::once_flag replays_unchanged_;
  mutable std::shared_future<Time> unchanged_end_;
};

// Of the kernels that take over a quarter of the run in one launch shape, the heaviest suspect.
Instances dominant_launch(const RuleContext& context,
                          const std::function<bool(const Operation&)>& is_suspect);

// The kernels that an edge of this sort held up after they had been launched.
Instances held_up_by(const RuleContext& context, Dependencies::Reason reason);

// Host work this long is a task of its own, and no longer the way to the next launch.
constexpr Time kLongHostWork = 500 * kMicrosecond;
// Where the trace has no large pinned copy to go by: PCIe 4.0 x16, in bytes per nanosecond.
constexpr double kUsualPinnedRate = 25;
constexpr std::uint64_t kSmallCopyBytes = 64 << 10;

}  // namespace warptrace
