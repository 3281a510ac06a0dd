// Holds the operations' times against what must be true of any run. An operation that provably
// cannot have lasted as long as it says is shortened, and whatever does not fit is counted in a
// notice. The operations must be sorted, and linked to their calls.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "trace/call_kind.h"
#include "trace/trace.h"

namespace warptrace {

void repair_impossible_times(TraceDraft& trace);

// The rest is for the checks.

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

struct TimeCheck {
  TraceDraft& trace;
  const std::vector<CallKind> call_kinds = classify_calls(trace.strings);
  Contradictions shortened;
  Contradictions overlapping;  // they start while earlier work of their stream runs
  Contradictions late;         // they end after a wait for them has returned

  // A graph's branches are shown on streams of the driver's choosing.
  bool is_in_graph(const Operation& operation) const {
    return trace.work_of(operation).graph_node != 0 ||
           (operation.call != kNone &&
            call_kinds[trace.calls[operation.call].name] == CallKind::kGraphLaunch);
  }

  void shorten(Operation& operation, Time end) {
    end = std::max(end, operation.start);
    shortened.add(operation.end - end);
    operation.end = end;
  }
};

// A stream does its work in order. Where work only overlaps, nothing says which time is wrong.
void shorten_overtaken_work(TimeCheck& check);
void count_overlaps(TimeCheck& check);

// A wait returns only when its work is done.
void check_against_waits(TimeCheck& check);

}  // namespace warptrace
