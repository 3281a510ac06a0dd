// What the rules work with.
#pragma once

#include <cstdint>
#include <future>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "analysis/findings/findings.h"
#include "analysis/timeline/replay.h"

namespace warptrace {

// The instances of one cause, and the worst among them.
struct Evidence {
  std::uint64_t count = 0;
  Time total = 0;
  Interval worst;
  const Operation* operation = nullptr;  // of the worst instance, if it has one
  const Call* call = nullptr;

  void add(Interval span, const Operation* its_operation, const Call* its_call = nullptr);
};

class Case {
 public:
  Case(const Trace& its_trace, const Timeline& timeline,
       const std::vector<DeviceSummary>& its_devices);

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
  bool matters(Time time) const { return time > 0 && time >= duration(run_) / 50; }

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

  // The finding, if the scenario saves enough. The worst instance's range is added to the message.
  std::optional<Finding> price(const Scenario& scenario, const Evidence& evidence,
                               Finding finding) const;
  Finding locate(const Evidence& evidence, Finding finding) const;

 private:
  const Range* range_around(const Evidence& evidence) const;
  const Operation* operation_of(const Evidence& evidence) const;

  Interval run_{kForever, -kForever};
  Time last_issue_ = -kForever;
  std::vector<bool> communicates_;  // by work
  std::vector<bool> reads_back_;    // by call
  mutable std::once_flag replays_unchanged_;
  mutable std::shared_future<Time> unchanged_end_;
};

// Each is defined in the file of its name.
std::optional<Finding> same_stream(const Case& facts);
std::optional<Finding> host_sync(const Case& facts);
std::optional<Finding> default_stream(const Case& facts);
std::optional<Finding> event_wait(const Case& facts);
std::optional<Finding> gpu_full(const Case& facts);
std::optional<Finding> pageable_copy(const Case& facts);
std::optional<Finding> no_copy_overlap(const Case& facts);
std::optional<Finding> small_copies(const Case& facts);
std::optional<Finding> launch_bound(const Case& facts);
std::optional<Finding> host_gaps(const Case& facts);
std::optional<Finding> alloc_in_loop(const Case& facts);
std::optional<Finding> lazy_loading(const Case& facts);
std::optional<Finding> page_migration(const Case& facts);
std::optional<Finding> small_grid(const Case& facts);
std::optional<Finding> low_occupancy(const Case& facts);
std::optional<Finding> exposed_communication(const Case& facts);

// Of the kernels that take over a quarter of the run in one launch shape, the heaviest suspect.
Evidence dominant_launch(const Case& facts,
                         const std::function<bool(const Operation&)>& is_suspect);

// The kernels that an edge of this sort held up after they had been launched.
Evidence held_up_by(const Case& facts, Dependencies::Reason reason);

// Host work this long is a task of its own, and no longer the way to the next launch.
constexpr Time kLongHostWork = 500 * kMicrosecond;
// Where the trace has no large pinned copy to go by: PCIe 4.0 x16, in bytes per nanosecond.
constexpr double kUsualPinnedRate = 25;
constexpr std::uint64_t kSmallCopyBytes = 64 << 10;

}  // namespace warptrace
