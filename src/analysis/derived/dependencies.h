#pragma once

#include <cstdint>
#include <vector>

#include "trace/call_kind.h"
#include "trace/trace.h"

namespace warptrace {

// A GPU needs a few microseconds between queued operations. A longer pause has a cause of its own:
// other work, another process, another GPU, or a host function.
constexpr Time kLongestOwnPause = 50 * kMicrosecond;

// Less than this between two calls is only ever the way to the next launch.
constexpr Time kLongHostWork = 500 * kMicrosecond;

// What each GPU operation and each blocking call had to wait for. Everything points backwards in
// the order in which the program issued it, so one pass in that order can replay the run.
struct Dependencies {
  enum class Reason : std::uint8_t { kEvent, kDefaultStream };

  struct Edge {
    Index operation;
    Index on;
    Reason reason;
  };

  struct HostWait {
    Index call;
    Index on;
  };

  explicit Dependencies(const Trace& trace);

  std::vector<CallKind> call_kinds;  // by the call's name
  Table<Index> issue_order;          // of operations
  Index leftovers = 0;               // at its start: work that was launched before the trace began
  Table<Index> previous;             // by operation: the one before it in its stream or graph
  Table<Index> previous_call;        // by call: the outermost one before it on its thread
  std::vector<Edge> edges;           // between streams, in issue order
  std::vector<HostWait> host_waits;  // in the order of the calls
};

// When the program asked for it, as far as the trace tells.
inline Time issue_time(const Trace& trace, const Operation& operation) {
  return operation.call == kNone ? operation.start : trace.calls[operation.call].start;
}

// When its launch had certainly reached the GPU.
inline Time submit_time(const Trace& trace, const Operation& operation) {
  return operation.call == kNone ? operation.start
                                 : std::min(trace.calls[operation.call].end, operation.start);
}

// Calls on_operation(index) for the operations in issue order, with on_call(index) before and
// after_call(index) behind those of each call. It stops at the first call from `until` on.
void in_issue_order(const Trace& trace, const Dependencies& dependencies, const auto& on_call,
                    const auto& on_operation, const auto& after_call, Time until = kForever) {
  const Table<Index>& order = dependencies.issue_order;
  const Index* next = order.begin();
  for (; next != order.begin() + dependencies.leftovers; ++next) on_operation(*next);
  for (Index call = 0; call < trace.calls.size(); ++call) {
    for (; next != order.end() && trace.operations[*next].call == kNone &&
           trace.operations[*next].start < trace.calls[call].start;
         ++next) {
      on_operation(*next);
    }
    if (trace.calls[call].start >= until) return;
    on_call(call);
    for (; next != order.end() && trace.operations[*next].call == call; ++next) on_operation(*next);
    after_call(call);
  }
  for (; next != order.end(); ++next) on_operation(*next);
}

}  // namespace warptrace
