#include <map>
#include <set>

#include "trace/impossible_times.h"

namespace warptrace {
namespace {

// Calls that returned once some work was done, in the order of their starts.
class Barriers {
 public:
  void add(Time start, Time end) { waits_.emplace_back(start, end); }

  // When the first one that began after `time` returned. Successive times are usually close.
  Time first_return_after(Time time) {
    const bool is_same = (next_ == 0 || waits_[next_ - 1].first < time) &&
                         (next_ == waits_.size() || waits_[next_].first >= time);
    if (!is_same) {
      next_ = static_cast<std::size_t>(
          std::ranges::lower_bound(waits_, time, {}, &std::pair<Time, Time>::first) -
          waits_.begin());
    }
    return next_ == waits_.size() ? kForever : waits_[next_].second;
  }

 private:
  std::vector<std::pair<Time, Time>> waits_;
  std::size_t next_ = 0;
};

struct ProcessWaits {
  std::set<std::pair<std::int32_t, std::uint32_t>> contexts;  // by device and id
  std::set<Index> working_streams;
  // The waits that do not name what they were for, where the process shows only one candidate.
  Barriers presumed;
};

class Waits {
 public:
  explicit Waits(const TimeCheck& check)
      : check_(check),
        trace_(check.trace),
        named_(trace_.streams.size()),
        processes_(trace_.processes.size()) {
    find_candidates();
    std::vector<WaitKind> kinds(trace_.strings.size());
    std::ranges::transform(trace_.strings, kinds.begin(), wait_kind_of_call);
    std::map<std::pair<Index, std::uint32_t>, Index> awaited_streams;
    for (const Wait& wait : trace_.waits) {
      if (wait.kind == WaitKind::kHostForStream && wait.correlation != 0)
        awaited_streams[{trace_.streams[wait.stream].process, wait.correlation}] = wait.stream;
    }
    for (const Call& call : trace_.calls) {
      // Polls have rows too, whatever they answered.
      if (check.call_kinds[call.name] != CallKind::kWait || call.result != 0) continue;
      ProcessWaits& process = processes_[trace_.process_of(call)];
      const auto stream = awaited_streams.find({trace_.process_of(call), call.correlation});
      const WaitKind kind = kinds[call.name];
      if (kind == WaitKind::kHostForStream && stream != awaited_streams.end()) {
        named_[stream->second].add(call.start, call.end);
      } else if ((kind == WaitKind::kHostForDevice && process.contexts.size() == 1) ||
                 (kind == WaitKind::kHostForStream && process.working_streams.size() == 1)) {
        process.presumed.add(call.start, call.end);
      }
    }
  }

  // When the first wait for it returned, by the host's clock, or kForever.
  Time named_deadline(const Operation& operation) {
    if (check_.is_in_graph(operation)) return kForever;
    return named_[operation.stream].first_return_after(trace_.calls[operation.call].end);
  }

  Time presumed_deadline(const Operation& operation) {
    return processes_[trace_.process_of(operation)].presumed.first_return_after(
        trace_.calls[operation.call].end);
  }

 private:
  void find_candidates() {
    std::vector<bool> has_work(trace_.streams.size());
    for (const Operation& operation : trace_.operations) has_work[operation.stream] = true;
    for (Index index = 0; index < trace_.streams.size(); ++index) {
      const Stream& stream = trace_.streams[index];
      ProcessWaits& process = processes_[stream.process];
      const bool is_real = stream.id < kMigrationStream;
      // Other rows without a context only name a GPU.
      if (stream.context != 0 || is_real) process.contexts.emplace(stream.device, stream.context);
      if (is_real && has_work[index]) process.working_streams.insert(index);
    }
  }

  const TimeCheck& check_;
  const TraceDraft& trace_;
  std::vector<Barriers> named_;  // by stream
  std::vector<ProcessWaits> processes_;
};

struct LateOperation {
  Operation* operation;
  Time deadline;
  bool is_presumed;
};

}  // namespace

// An operation lies between its launch and the return of the next wait for it. If it is longer than
// that, its duration is wrong; if it only ends too late, the two clocks may be apart. A presumed
// wait may have been for a GPU or stream without work, which the trace does not show. Then the same
// kernel is late again and again, so only a rare exception among its runs is shortened.
void check_against_waits(TimeCheck& check) {
  constexpr std::uint64_t kRunsPerException = 4;
  TraceDraft& trace = check.trace;
  if (trace.calls.empty()) return;
  Waits waits(check);
  std::vector<LateOperation> late;
  std::vector<std::uint64_t> runs_in_time(trace.strings.size());  // by the kernel's name
  std::vector<std::uint64_t> late_runs(trace.strings.size());
  for (Operation& operation : trace.operations) {
    if (operation.call == kNone) continue;
    const Time named = waits.named_deadline(operation);
    const Time deadline = std::min(named, waits.presumed_deadline(operation));
    if (deadline == kForever) continue;
    const bool is_late = operation.end > deadline + kTimeTolerance;
    ++(is_late ? late_runs : runs_in_time)[trace.work_of(operation).name];
    if (is_late) late.push_back({&operation, deadline, deadline < named});
  }
  for (const auto& [operation, deadline, is_presumed] : late) {
    const StringId name = trace.work_of(*operation).name;
    const Time room = deadline - trace.calls[operation->call].start;
    const bool is_too_long =
        duration(*operation) > room + kTimeTolerance && operation->start < deadline;
    if (is_too_long &&
        (!is_presumed || runs_in_time[name] >= kRunsPerException * late_runs[name])) {
      check.shorten(*operation, deadline);
    } else {
      check.late.add(operation->end - deadline);
    }
  }
}

}  // namespace warptrace
