#include "analysis/replay.h"

#include <array>
#include <queue>
#include <utility>

#include "analysis/intervals.h"
#include "base/parallel.h"

namespace warptrace {
namespace {

// Anything longer is the host staging it.
constexpr Time kLongestPauseBeforeACopy = 20 * kMicrosecond;

// Replayed times are sums of a file's durations, which may be anything.
Time bounded(Time time) { return std::clamp(time, -kForever, kForever); }
Time plus(Time time, Time length) { return bounded(time + bounded(length)); }

// A moment of the recording, and where it lands in the replay.
struct Moment {
  Time recorded = -kForever;
  Time replayed = -kForever;

  void take_later(Time other_recorded, Time other_replayed) {
    recorded = std::max(recorded, other_recorded);
    replayed = std::max(replayed, other_replayed);
  }
  bool operator>(const Moment& other) const { return recorded > other.recorded; }
};

// A trace does not show threads waiting for each other, so each call follows whichever call of its
// process ended last before it.
struct alignas(kCacheLine) Host {
  Moment anchor;
  std::priority_queue<Moment, std::vector<Moment>, std::greater<>> in_progress;
};

struct alignas(kCacheLine) Gpu {
  Time kernels_fit_from = -kForever;
  Coverage recorded_kernels;
  std::array<Time, 2> copies_fit_from = {-kForever, -kForever};  // to the device, and from it
};

struct alignas(kCacheLine) ThreadEnd : Moment {};

class alignas(kCacheLine) Replayer {
 public:
  Replayer(const Trace& trace, const Dependencies& dependencies, const GpuTimings& timings,
           const Scenario& scenario, const ReplayedPart& part)
      : trace_(trace),
        dependencies_(dependencies),
        timings_(timings),
        scenario_(scenario),
        part_(part),
        hosts_(trace.processes.size()),
        thread_ends_(trace.threads.size()),
        gpus_(trace.devices.size()),
        last_of_sort_(trace.streams.size(), {kNone, kNone}),
        edge_(dependencies.edges.begin()),
        wait_(dependencies.host_waits.begin()) {
    ends_.resize(trace.operations.size());
  }

  Time run() {
    in_issue_order(
        trace_, dependencies_, [this](Index call) { begin_call(call); },
        [this](Index operation) { run_operation(operation); },
        [this](Index call) { end_call(call); }, part_.issued.end);
    return last_end_;
  }

 private:
  bool changes_at(Time time) const {
    return time >= part_.issued.start && !part_.unchanged.contains(time);
  }

  void begin_call(Index index) {
    const Call& call = trace_.calls[index];
    Host& host = hosts_[trace_.process_of(call)];
    for (; !host.in_progress.empty() && host.in_progress.top().recorded <= call.start;
         host.in_progress.pop()) {
      host.anchor = host.in_progress.top();
    }
    const bool may_change = changes_at(call.start);
    // The host's work counts only from where the part begins.
    const Time begin = part_.issued.start;
    const Moment anchor = host.anchor.recorded >= begin ? host.anchor : Moment{begin, begin};
    call_start_ = call.start;
    if (anchor.recorded != -kForever && call.start >= begin) {
      const Time gap = call.start - anchor.recorded;
      call_start_ = plus(anchor.replayed,
                         may_change && scenario_.host_time ? scenario_.host_time(index, gap) : gap);
    }
    const Moment& own = thread_ends_[call.thread];
    if (own.recorded <= call.start) call_start_ = std::max(call_start_, own.replayed);
    new_call_time_ = may_change && scenario_.call_time ? scenario_.call_time(index) : std::nullopt;
  }

  void end_call(Index index) {
    const Call& call = trace_.calls[index];
    Moment awaited;
    for (; wait_ != dependencies_.host_waits.end() && wait_->call == index; ++wait_) {
      awaited.take_later(trace_.operations[wait_->on].end, ends_[wait_->on]);
    }
    Moment& own = thread_ends_[call.thread];
    if (call.end <= own.recorded) return;  // nested in another call

    Time end = plus(call_start_, new_call_time_.value_or(duration(call)));
    if (awaited.recorded != -kForever && !new_call_time_) {
      const Time tail = call.end - std::max(awaited.recorded, call.start);
      // A staged copy's call returns before the copy has ended.
      end = std::max(plus(call_start_, std::max<Time>(tail, 0)), plus(awaited.replayed, tail));
    }
    own = {call.end, call.start < part_.issued.start ? call.end : end};
    Host& host = hosts_[trace_.process_of(call)];
    const bool overlaps_next =
        index + 1 < trace_.calls.size() && trace_.calls[index + 1].start < call.end;
    if (overlaps_next || !host.in_progress.empty()) {
      host.in_progress.push(own);
    } else {
      host.anchor = own;
    }
  }

  // When all that it depends on had ended.
  Moment dependencies_end(Index index, bool may_change) {
    const Operation& operation = trace_.operations[index];
    Moment ready;
    const auto depend = [&](Index on, bool holds) {
      if (on != kNone) ready.take_later(trace_.operations[on].end, holds ? ends_[on] : -kForever);
    };
    const Index previous = dependencies_.previous[index];
    const bool keeps_order = !may_change || previous == kNone || !scenario_.keeps_stream_order ||
                             scenario_.keeps_stream_order(trace_.operations[previous], operation);
    depend(previous, keeps_order);
    if (scenario_.keeps_own_sort) {
      depend(std::exchange(
                 last_of_sort_[operation.stream][is_copy(trace_.work_of(operation).kind) ? 1 : 0],
                 index),
             true);
    } else if (!keeps_order) {
      // It becomes its predecessor's sibling, and starts no sooner than that did.
      ready.replayed = ends_[previous] - duration(trace_.operations[previous]);
    }
    for (; edge_ != dependencies_.edges.end() && edge_->operation == index; ++edge_) {
      depend(edge_->on, !may_change || !scenario_.drops_edge || !scenario_.drops_edge(*edge_));
    }
    return ready;
  }

  // Whether a delay was for room that earlier work of its kind took, which fit() models. Any other
  // delay is kept as it was.
  bool waited_for_room(Index index, Time ready) const {
    if (index == 0) return false;
    const Operation& operation = trace_.operations[index];
    const Operation& rival = trace_.operations[index - 1];
    return rival.end > ready + timings_.launch_latency &&
           rival.end + kLongestOwnPause >= operation.start &&
           trace_.device_of(rival) == trace_.device_of(operation) &&
           trace_.work_of(rival).kind == trace_.work_of(operation).kind &&
           issue_time(trace_, rival) <= issue_time(trace_, operation);
  }

  Time earliest_start(Index index, bool may_change) {
    const Operation& operation = trace_.operations[index];
    const Moment ready = dependencies_end(index, may_change);
    const Time submitted = submit_time(trace_, operation);
    const Time pause = std::min(operation.start - ready.recorded,
                                may_change ? scenario_.gpu_pause.value_or(kForever) : kForever);
    if (operation.call == kNone)
      return ready.replayed == -kForever ? operation.start : plus(ready.replayed, pause);

    const bool had_to_queue = waited_for_room(index, std::max(ready.recorded, submitted));
    const bool launch_binds = submitted > ready.recorded;
    const Time launching =
        std::min(submitted - trace_.calls[operation.call].start, new_call_time_.value_or(kForever));
    const Time latency = operation.start - submitted;
    // A copy that blocks its call spends that call waiting for the stream, not being launched.
    const Time own_launching =
        !launch_binds || submitted == operation.start
            ? std::min(launching,
                       std::max(timings_.launch_latency,
                                submitted -
                                    std::max(ready.recorded, trace_.calls[operation.call].start)))
            : launching;
    const Time launched =
        plus(plus(call_start_, own_launching),
             launch_binds && !had_to_queue ? latency : std::min(latency, timings_.launch_latency));
    if (ready.replayed == -kForever) return launched;
    const bool waited_in_its_call = submitted == operation.start && !new_call_time_ &&
                                    trace_.calls[operation.call].start < ready.recorded &&
                                    pause < kLongestPauseBeforeACopy;
    const bool shows_pause = waited_in_its_call || (!launch_binds && !had_to_queue);
    return std::max(launched,
                    plus(ready.replayed, shows_pause ? pause : std::min(pause, timings_.pause)));
  }

  Time fit_transfer(const Operation& copy, Time start, Time length) {
    const Index device = trace_.device_of(copy);
    auto& [up, down] = gpus_[device].copies_fit_from;
    const bool goes_up = trace_.work_of(copy).direction == CopyDirection::kHostToDevice;
    const bool shares_engine = trace_.devices[device].properties.copy_engines == 1;
    if (scenario_.uploads_go_first && copy.call != kNone) {
      if (!goes_up || shares_engine) down = plus(std::max(call_start_, down), length);
      return goes_up ? up = plus(std::max(start, up), length) : std::max(down, plus(start, length));
    }
    Time& engine = goes_up || shares_engine ? up : down;
    return engine = plus(std::max(start, engine), length);
  }

  // Returns the operation's end.
  Time fit(const Operation& operation, Time start, Time length) {
    const Work& work = trace_.work_of(operation);
    if (work.kind == WorkKind::kCopy && (work.direction == CopyDirection::kHostToDevice ||
                                         work.direction == CopyDirection::kDeviceToHost))
      return fit_transfer(operation, start, length);
    if (work.kind != WorkKind::kKernel) return plus(start, length);
    Gpu& gpu = gpus_[trace_.device_of(operation)];
    // Where it did run beside an earlier kernel, there evidently was room for both.
    const Time alone = duration(gpu.recorded_kernels.add(operation.start, operation.end));
    const auto area = static_cast<Time>(static_cast<double>(std::min(length, alone)) *
                                        share_of_gpu(trace_, operation));
    // Small kernels fill holes, so only large ones move the mark up to their start. A hole from
    // before the launch is past filling.
    const bool is_large = area > length / 2;
    const Time not_before =
        is_large || gpu.kernels_fit_from == -kForever ? start : std::min(call_start_, start);
    gpu.kernels_fit_from = plus(std::max(gpu.kernels_fit_from, not_before), area);
    return std::max(plus(start, length), area > 0 ? gpu.kernels_fit_from : -kForever);
  }

  void run_operation(Index index) {
    const Operation& operation = trace_.operations[index];
    const Time issued = issue_time(trace_, operation);
    const bool is_leftover = operations_run_++ < dependencies_.leftovers;
    if (issued >= part_.issued.end && !is_leftover) return;
    if (issued < part_.issued.start || is_leftover) {
      dependencies_end(index, false);
      fit(operation, operation.start, duration(operation));
      ends_[index] = operation.end;
      return;
    }
    const bool may_change = changes_at(issued);
    const Time length = may_change && scenario_.operation_time ? scenario_.operation_time(operation)
                                                               : duration(operation);
    const bool is_removed = length == 0 && duration(operation) > 0 && operation.call != kNone;
    // The GPU's pause before an operation goes with it.
    ends_[index] = is_removed ? std::max(dependencies_end(index, may_change).replayed, call_start_)
                              : fit(operation, earliest_start(index, may_change), length);
    if (trace_.work_of(operation).kind != WorkKind::kMigration)
      last_end_ = std::max(last_end_, ends_[index]);
  }

  const Trace& trace_;
  const Dependencies& dependencies_;
  const GpuTimings& timings_;
  const Scenario& scenario_;
  const ReplayedPart& part_;
  std::vector<Host> hosts_;
  std::vector<ThreadEnd> thread_ends_;
  std::vector<Gpu> gpus_;
  std::vector<std::array<Index, 2>> last_of_sort_;
  std::vector<Dependencies::Edge>::const_iterator edge_;
  std::vector<Dependencies::HostWait>::const_iterator wait_;
  Table<Time> ends_;
  Index operations_run_ = 0;
  Time call_start_ = 0;
  std::optional<Time> new_call_time_;
  Time last_end_ = -kForever;
};

}  // namespace

double share_of_gpu(const Trace& trace, const Operation& kernel) {
  const Work& work = trace.work_of(kernel);
  const std::uint32_t multiprocessors = trace.multiprocessors_for(kernel);
  const double blocks = block_count(work);
  return multiprocessors == 0 || blocks == 0 ? 1 : std::min(1.0, blocks / multiprocessors);
}

Time replay(const Trace& trace, const Dependencies& dependencies, const GpuTimings& timings,
            const Scenario& scenario, const ReplayedPart& part) {
  return Replayer(trace, dependencies, timings, scenario, part).run();
}

}  // namespace warptrace
