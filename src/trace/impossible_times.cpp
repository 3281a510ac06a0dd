#include "trace/impossible_times.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "base/units.h"
#include "trace/call_kind.h"

namespace warptrace {
namespace {

// How far the GPU's times are commonly off from the host's.
constexpr Time kTimeTolerance = kMillisecond;

struct Contradictions {
  std::uint64_t count = 0;
  Time worst = 0;

  void add(Time excess) {
    ++count;
    worst = std::max(worst, excess);
  }
};

void shorten(Operation& operation, Time end, Contradictions& shortened) {
  end = std::max(end, operation.start);
  shortened.add(operation.end - end);
  operation.end = end;
}

// With programmatic dependent launch a kernel or two may overtake the one before them in its
// stream, but not a whole run of them. A graph's branches may, so its nodes prove nothing.
void shorten_overtaken_work(Trace& trace, Contradictions& shortened) {
  constexpr int kOvertakersForProof = 3;
  constexpr std::size_t kMaxSuspects = 8;
  struct Suspect {
    Operation* operation;
    int overtakers = 0;
    Time successor_start = 0;
  };
  std::vector<std::vector<Suspect>> by_stream(trace.streams.size());
  for (Operation& operation : trace.operations) {
    std::vector<Suspect>& suspects = by_stream[operation.stream];
    const bool is_long = duration(operation) > kTimeTolerance;
    if ((suspects.empty() && !is_long) || operation.call == kNone ||
        trace.work_of(operation).graph_node != 0)
      continue;
    for (Suspect& suspect : suspects) {
      if (operation.call <= suspect.operation->call ||
          operation.end + kTimeTolerance >= suspect.operation->end)
        continue;
      if (suspect.overtakers++ == 0) suspect.successor_start = operation.start;
      if (suspect.overtakers == kOvertakersForProof)
        shorten(*suspect.operation, suspect.successor_start, shortened);
    }
    std::erase_if(suspects, [&](const Suspect& suspect) {
      return suspect.overtakers == kOvertakersForProof || suspect.operation->end <= operation.start;
    });
    if (is_long && suspects.size() < kMaxSuspects) suspects.push_back({&operation});
  }
}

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

// A device-wide wait is for the thread's current context, which the call does not name. It is known
// only in a process that has a single one. A trace may not show a GPU that got no work, and a
// program that forgets to choose its GPU waits for number 0.
std::vector<bool> processes_with_one_context(const Trace& trace) {
  std::vector<std::set<std::pair<std::int32_t, std::uint32_t>>> contexts(trace.processes.size());
  for (const Stream& stream : trace.streams) {
    // Rows without a context only name a GPU, unless the trace has no contexts at all.
    if (stream.context != 0 || stream.id < kMigrationStream)
      contexts[stream.process].emplace(stream.device, stream.context);
  }
  std::vector<bool> has_one;
  for (const auto& own : contexts) {
    has_one.push_back(own.size() == 1 &&
                      trace.devices[static_cast<Index>(own.begin()->first)].properties.ordinal ==
                          0);
  }
  return has_one;
}

class Waits {
 public:
  explicit Waits(const Trace& trace)
      : trace_(trace), by_stream_(trace.streams.size()), by_process_(trace.processes.size()) {
    // Polls have rows too, whatever they answered.
    std::vector<WaitKind> kinds;
    for (const std::string& name : trace.strings) {
      const bool blocks = classify_call(name) == CallKind::kWait;
      kinds.push_back(blocks ? wait_kind_of_call(name) : WaitKind::kUnspecified);
    }
    std::map<std::pair<Index, std::uint32_t>, Index> awaited_streams;
    for (const Wait& wait : trace.waits) {
      if (wait.kind == WaitKind::kHostForStream && wait.correlation != 0)
        awaited_streams[{trace.streams[wait.stream].process, wait.correlation}] = wait.stream;
    }
    const std::vector<bool> has_one_context = processes_with_one_context(trace);
    for (const Call& call : trace.calls) {
      if (kinds[call.name] == WaitKind::kUnspecified || call.result != 0) continue;
      const Index process = trace.process_of(call);
      if (kinds[call.name] == WaitKind::kHostForDevice && has_one_context[process])
        by_process_[process].add(call.start, call.end);
      const auto stream = awaited_streams.find({process, call.correlation});
      if (kinds[call.name] == WaitKind::kHostForStream && stream != awaited_streams.end())
        by_stream_[stream->second].add(call.start, call.end);
    }
  }

  // By the host's clock, or kForever.
  Time latest_end_of(const Operation& operation) {
    const Time launched = trace_.calls[operation.call].end;
    const Time by_device = by_process_[trace_.process_of(operation)].first_return_after(launched);
    // A graph's nodes are shown on streams of the driver's choosing.
    if (trace_.work_of(operation).graph_node != 0) return by_device;
    return std::min(by_device, by_stream_[operation.stream].first_return_after(launched));
  }

 private:
  const Trace& trace_;
  std::vector<Barriers> by_stream_;
  std::vector<Barriers> by_process_;
};

// An operation lies between its launch and the return of the next wait for it. If it is longer than
// that, its duration is wrong; if it only ends too late, the two clocks may be apart.
void check_against_waits(Trace& trace, Contradictions& shortened, Contradictions& late) {
  Waits waits(trace);
  for (Operation& operation : trace.operations) {
    if (operation.call == kNone) continue;
    const Time latest = waits.latest_end_of(operation);
    if (operation.end <= latest + kTimeTolerance) continue;
    const Time room = latest - trace.calls[operation.call].start;
    if (duration(operation) > room + kTimeTolerance && operation.start < latest) {
      shorten(operation, latest, shortened);
    } else {
      late.add(operation.end - latest);
    }
  }
}

}  // namespace

void repair_impossible_times(Trace& trace) {
  const bool has_mixed_streams = std::ranges::any_of(trace.notices, [&](const Notice& notice) {
    return trace.text(notice.id) == "merged-processes";
  });
  if (trace.calls.empty() || has_mixed_streams) return;
  Contradictions shortened;
  Contradictions late;
  shorten_overtaken_work(trace, shortened);
  check_against_waits(trace, shortened, late);
  if (shortened.count > 0) {
    trace.add_notice(
        "impossible-times",
        concat(
            "{count} operation(s) cannot have lasted as long as the trace says, since later work "
            "of their stream ran or a wait for them returned meanwhile. They were shortened to "
            "fit, by up to ",
            format_duration(shortened.worst),
            ". The fault is the profiler's, so record the run again if they matter."),
        shortened.count);
  }
  if (late.count > 0) {
    trace.add_notice(
        "impossible-times",
        concat("{count} operation(s) end up to ", format_duration(late.worst),
               " after a wait for them had returned. Their times or the GPU's clock are wrong, so "
               "idle time and findings may be too. Record the run again."),
        late.count);
  }
}

}  // namespace warptrace
