#include "analysis/selection.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "base/unicode.h"

namespace warptrace {
namespace {

Time on_trace_clock(const Trace& trace, Time offset) {
  if (offset == kForever || offset == -kForever) return offset;
  return std::clamp(trace.origin + offset, -kForever, kForever);
}

[[noreturn]] void refuse_range(const Trace& trace, const std::string& name) {
  constexpr std::size_t kNamesShown = 8;
  std::set<StringId> seen;
  std::vector<std::string> names;
  for (const Range& range : trace.ranges) {
    if (!names_work(range.kind) || !seen.insert(range.name).second) continue;
    names.push_back(seen.size() > kNamesShown ? "..." : elide(trace.text(range.name), 40));
    if (seen.size() > kNamesShown) break;
  }
  throw UnknownRange(concat("the trace has no range named '", name, "'"),
                     names.empty() ? "It has no ranges at all: mark some in the program with NVTX."
                                   : "It has: " + join(names, ", "));
}

}  // namespace

Interval window_of(const Trace& trace, const Selection& selection) {
  return {on_trace_clock(trace, selection.from), on_trace_clock(trace, selection.to)};
}

HostScope::HostScope(const Trace& trace, const Selection& selection)
    : window_(window_of(trace, selection)) {
  if (selection.range.empty()) return;
  const auto name = static_cast<StringId>(std::ranges::find(trace.strings, selection.range) -
                                          trace.strings.begin());
  by_process_.resize(trace.processes.size());
  for (const Range& range : trace.ranges) {
    if (range.name != name || !names_work(range.kind)) continue;
    by_process_[trace.threads[range.thread].process].add(range.start, range.end);
    range_name_ = name;
  }
  if (range_name_ == kNone) refuse_range(trace, selection.range);
}

bool restrict_operations(Trace& trace, const HostScope& scope, RangeAttribution& attribution) {
  const Interval window = scope.window();
  trace.operations.erase_if([&](const Operation& operation) {
    return operation.start >= window.end ||
           (operation.end <= window.start && operation.start < window.start);
  });
  for (Operation& operation : trace.operations) {
    operation.start = std::max(operation.start, window.start);
    operation.end = std::min(operation.end, window.end);
  }
  if (scope.range_name() == kNone) return true;

  const auto is_outside = [&](const Operation& operation) {
    return !std::ranges::binary_search(attribution.names_in(attribution.context_of(operation)),
                                       scope.range_name());
  };
  auto* first = std::ranges::find_if_not(trace.operations, is_outside);
  auto* first_hole = std::find_if(first, trace.operations.end(), is_outside);
  const bool is_unbroken = std::all_of(first_hole, trace.operations.end(), is_outside);
  trace.operations.erase_if(is_outside);
  return is_unbroken;
}

}  // namespace warptrace
