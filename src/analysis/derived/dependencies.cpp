#include "analysis/derived/dependencies.h"

#include <functional>
#include <map>
#include <numeric>
#include <queue>
#include <unordered_map>
#include <utility>

#include "base/merge_sort.h"
#include "base/parallel.h"

namespace warptrace {
namespace {

using Reason = Dependencies::Reason;

// Work may seem to end this long after what waited for it began: on the GPU's own clock; against
// the host's, which usually agrees this well; and where the trace names what was waited for.
constexpr Time kGpuTolerance = 5 * kMicrosecond;
constexpr Time kClockTolerance = 25 * kMicrosecond;
constexpr Time kWorstClockError = kMillisecond;

// Plays the program's calls against CUDA's ordering rules.
class Rebuilder {
 public:
  Rebuilder(const Trace& trace, Dependencies& out)
      : trace_(trace),
        out_(out),
        streams_(trace.streams.size()),
        processes_(trace.processes.size()) {
    for (const Wait& wait : trace.waits) waits_[key(wait.stream, wait.correlation)] = &wait;
    for (const EventRecord& record : trace.event_records)
      records_[key(record.stream, record.correlation)] = &record;
  }

  void add_operation(Index index) {
    const Operation& operation = trace_.operations[index];
    StreamState& stream = streams_[operation.stream];
    // A graph's inner edges are not in the trace, so its nodes keep their order and spacing.
    const bool continues_launch = operation.call != kNone && last_ != kNone &&
                                  trace_.operations[last_].call == operation.call;
    const Index before = continues_launch ? last_ : stream.last;
    out_.previous[index] =
        before != kNone && trace_.operations[before].start <= operation.start ? before : kNone;
    for (const Index on : stream.awaited) add_edge(index, on, Reason::kEvent);
    stream.awaited.clear();
    if (!continues_launch) follow_default_stream(index);

    if (stream.unwaited_since == kNone) stream.unwaited_since = operations_;
    if (!std::exchange(stream.has_new_work, true))
      processes_[trace_.process_of(operation)].with_new_work.push_back(operation.stream);
    ++operations_;
    stream.last = last_ = index;
  }

  void add_call(Index index) {
    const Call& call = trace_.calls[index];
    const CallKind kind = out_.call_kinds[call.name];
    if (kind == CallKind::kKernelLaunch) return;
    const std::uint64_t id = std::uint64_t{trace_.process_of(call)} << 32 | call.correlation;
    if (const auto record = records_.find(id); record != records_.end()) {
      const StreamState& stream = streams_[record->second->stream];
      std::vector<Index>& marked = events_[key(record->second->stream, record->second->event)];
      marked = stream.awaited;
      if (stream.last != kNone) marked.push_back(stream.last);
    } else if (const auto wait = waits_.find(id);
               wait != waits_.end() && wait->second->kind != WaitKind::kHostForDevice) {
      add_known_wait(index, *wait->second);
    } else if (kind == CallKind::kWait ||
               (kind == CallKind::kFree && free_waits_for_device(trace_.text(call.name)))) {
      wait_for_all_that_ended(index);
    } else if (kind == CallKind::kCopy && last_ != kNone &&
               trace_.operations[last_].call == index && blocks(call, trace_.operations[last_])) {
      out_.host_waits.push_back({index, last_});
    }
  }

 private:
  struct alignas(kCacheLine) StreamState {
    Index last = kNone;
    std::vector<Index> awaited;    // by events, for its next operation
    Index unwaited_since = kNone;  // the place in issue order of its first work that nobody awaited
    bool has_new_work = false;     // since its process's last wait for all streams
    bool holds_up_default = false;  // it is among the DefaultStream's blocking streams
  };

  // A process's streams with work that nobody waited for. Those that are still busy cost a wait
  // nothing, since they stay in the queue.
  struct UnwaitedWork {
    using End = std::pair<Time, Index>;  // of an operation that was the last of its stream

    std::vector<Index> with_new_work;
    std::priority_queue<End, std::vector<End>, std::greater<>> ends;
  };

  struct DefaultStream {
    Index last = kNone;
    std::vector<Index> blocking_streams;  // that have had work since
  };

  std::uint64_t key(Index stream, std::uint32_t id) const {
    return std::uint64_t{trace_.streams[stream].process} << 32 | id;
  }

  bool blocks(const Call& call, const Operation& copy) const {
    const Work& work = trace_.work_of(copy);
    const bool is_pageable = work.from == MemoryKind::kPageable || work.to == MemoryKind::kPageable;
    const bool is_async = trace_.text(call.name).ends_with("Async");
    return (is_pageable || !is_async) && copy.start < call.end;
  }

  // An edge that the times contradict was not one.
  void add_edge(Index index, Index on, Reason reason) {
    const Operation& operation = trace_.operations[index];
    if (on == kNone || trace_.operations[on].stream == operation.stream ||
        trace_.operations[on].end > operation.start + kGpuTolerance)
      return;
    out_.edges.push_back({index, on, reason});
  }

  void follow_default_stream(Index index) {
    const Index row = trace_.operations[index].stream;
    const Stream& stream = trace_.streams[row];
    if (stream.kind != StreamKind::kLegacyDefault && stream.kind != StreamKind::kBlocking) return;
    DefaultStream& legacy = defaults_[{stream.process, stream.device}];
    if (stream.kind == StreamKind::kLegacyDefault) {
      for (const Index other : legacy.blocking_streams) {
        add_edge(index, streams_[other].last, Reason::kDefaultStream);
        streams_[other].holds_up_default = false;
      }
      legacy.blocking_streams.clear();
      legacy.last = index;
    } else if (!std::exchange(streams_[row].holds_up_default, true)) {
      add_edge(index, legacy.last, Reason::kDefaultStream);
      legacy.blocking_streams.push_back(row);
    }
  }

  void add_host_wait(Index call, Index on) {
    if (on != kNone && trace_.operations[on].end <= trace_.calls[call].end + kWorstClockError)
      out_.host_waits.push_back({call, on});
  }

  void add_known_wait(Index call, const Wait& wait) {
    if (wait.kind == WaitKind::kHostForStream) {
      add_host_wait(call, streams_[wait.stream].last);
      return;
    }
    const auto event = events_.find(key(wait.stream, wait.event));
    if (event == events_.end()) return;
    constexpr std::size_t kMaxAwaited = 64;  // streams that only pass events on would pile them up
    std::vector<Index>& awaited = streams_[wait.stream].awaited;
    for (const Index on : event->second) {
      if (wait.kind != WaitKind::kStreamForEvent) {
        add_host_wait(call, on);
      } else if (awaited.size() < kMaxAwaited) {
        awaited.push_back(on);
      }
    }
  }

  // For a device-wide wait, and for one whose stream the trace does not name.
  void wait_for_all_that_ended(Index call) {
    auto& [with_new_work, ends] = processes_[trace_.process_of(trace_.calls[call])];
    for (const Index row : with_new_work) {
      StreamState& stream = streams_[row];
      stream.has_new_work = false;
      ends.emplace(trace_.operations[stream.last].end, stream.last);
    }
    with_new_work.clear();

    const auto stream_of = [this](Index operation) -> StreamState& {
      return streams_[trace_.operations[operation].stream];
    };
    const auto first = std::ssize(out_.host_waits);
    for (; !ends.empty() && ends.top().first <= trace_.calls[call].end + kClockTolerance;
         ends.pop()) {
      if (const Index on = ends.top().second; stream_of(on).last == on)
        out_.host_waits.push_back({call, on});
    }
    const std::ranges::subrange added(out_.host_waits.begin() + first, out_.host_waits.end());
    std::ranges::sort(added, {},
                      [&](const auto& wait) { return stream_of(wait.on).unwaited_since; });
    for (const Dependencies::HostWait& wait : added) stream_of(wait.on).unwaited_since = kNone;
  }

  const Trace& trace_;
  Dependencies& out_;
  std::vector<StreamState> streams_;
  std::vector<UnwaitedWork> processes_;
  std::map<std::pair<Index, std::int32_t>, DefaultStream> defaults_;
  std::unordered_map<std::uint64_t, const Wait*> waits_;
  std::unordered_map<std::uint64_t, const EventRecord*> records_;
  std::unordered_map<std::uint64_t, std::vector<Index>> events_;
  Index last_ = kNone;
  Index operations_ = 0;
};

// Work without a call that comes before all of its stream's work with one was queued when the trace
// began, however late it ran. Returns how many such operations there are.
Index put_leftovers_first(const Trace& trace, Table<Index>& order) {
  std::vector<Index> first_with_call(trace.streams.size(), kNone);
  bool lacks_calls = false;
  for (Index index = 0; index < trace.operations.size(); ++index) {
    const Operation& operation = trace.operations[index];
    Index& first = first_with_call[operation.stream];
    if (first != kNone) continue;
    if (operation.call != kNone) first = index;
    lacks_calls |= operation.call == kNone;
  }
  if (!lacks_calls) return 0;
  const auto is_leftover = [&](Index index) {
    const Index first = first_with_call[trace.operations[index].stream];
    return first != kNone && index < first;
  };
  return static_cast<Index>(std::ranges::stable_partition(order, is_leftover).begin() -
                            order.begin());
}

}  // namespace

Dependencies::Dependencies(const Trace& trace) : call_kinds(classify_calls(trace.strings)) {
  issue_order.resize(trace.operations.size());
  std::iota(issue_order.begin(), issue_order.end(), 0U);
  sort_nearly_sorted(issue_order, [&trace](Index index) {
    const Operation& operation = trace.operations[index];
    return std::pair(issue_time(trace, operation), operation.call);
  });
  leftovers = put_leftovers_first(trace, issue_order);

  previous.resize(trace.operations.size());
  previous_call.resize(trace.calls.size());
  std::vector<Index> outermost(trace.threads.size(), kNone);
  const auto link_call = [&](Index index) {
    Index& last = outermost[trace.calls[index].thread];
    previous_call[index] = last;
    if (last == kNone || trace.calls[last].end < trace.calls[index].end) last = index;
  };
  Rebuilder rebuilder(trace, *this);
  in_issue_order(
      trace, *this, link_call, [&](Index index) { rebuilder.add_operation(index); },
      [&](Index index) { rebuilder.add_call(index); });
}

}  // namespace warptrace
