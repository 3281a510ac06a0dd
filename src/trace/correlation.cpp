#include "trace/correlation.h"

#include <algorithm>
#include <functional>
#include <map>

#include "base/merge_sort.h"
#include "trace/call_kind.h"

namespace warptrace {
namespace {

// std::lower_bound, searching outwards from `hint` in growing steps.
std::size_t lower_bound_near(const Table<std::uint64_t>& sorted, std::size_t hint,
                             std::uint64_t value) {
  std::size_t low = hint;
  std::size_t high = hint;
  for (std::size_t step = 1; low > 0 && sorted[low - 1] >= value; step *= 2) {
    high = low;
    low -= std::min(step, low);
  }
  for (std::size_t step = 1; high < sorted.size() && sorted[high] < value; step *= 2) {
    low = high + 1;
    high = std::min(high + step, sorted.size());
  }
  return static_cast<std::size_t>(
      std::lower_bound(sorted.begin() + low, sorted.begin() + high, value) - sorted.begin());
}

}  // namespace

CallFinder::CallFinder(const TraceDraft& trace)
    : trace_(trace), by_process_(trace.processes.size()) {
  for (std::size_t index = 0; index < trace.calls.size(); ++index) {
    const Call& call = trace.calls[index];
    if (call.correlation == 0) continue;
    by_process_[trace.process_of(call)].entries.push_back(std::uint64_t{call.correlation} << 32 |
                                                          index);
  }
  for (Calls& calls : by_process_) sort_nearly_sorted(calls.entries, std::identity{});
}

Index CallFinder::find(Index process, std::uint32_t correlation, Time time) {
  Calls& calls = by_process_[process];
  if (correlation == 0) return kNone;
  calls.last_found =
      lower_bound_near(calls.entries, calls.last_found, std::uint64_t{correlation} << 32);
  const auto* first = calls.entries.begin() + calls.last_found;
  const auto* end = std::as_const(calls.entries).end();
  const auto matches = [correlation](std::uint64_t entry) { return entry >> 32 == correlation; };
  if (first == end || !matches(*first)) return kNone;
  if (first + 1 == end || !matches(first[1])) return static_cast<Index>(*first);

  const auto call_of = [this](std::uint64_t entry) {
    return trace_.calls[static_cast<Index>(entry)];
  };
  const auto* found = std::partition_point(first + 1, end,
                                           [&](std::uint64_t entry) {
                                             return matches(entry) && call_of(entry).start <= time;
                                           }) -
                      1;
  // Driver calls that a runtime call makes, to load a module say, carry its id.
  constexpr std::ptrdiff_t kMaxNested = 64;
  const auto* outer =
      std::find_if(found - std::min(found - first, kMaxNested), found,
                   [&](std::uint64_t entry) { return call_of(entry).end >= call_of(*found).end; });
  return static_cast<Index>(*outer);
}

void link_operations_to_calls(TraceDraft& trace, CallFinder& finder) {
  for (Operation& operation : trace.operations) {
    operation.call =
        finder.find(trace.process_of(operation), operation.correlation, operation.start);
  }
  for (Table<Operation>* table : {&trace.untimed, &trace.running}) {
    for (Operation& operation : *table) {
      operation.call = finder.find(trace.process_of(operation), operation.correlation, kForever);
    }
  }
}

void link_allocations_to_stacks(TraceDraft& trace) {
  std::map<std::pair<Index, std::uint32_t>, Allocation*> waiting;  // by process and correlation
  for (Allocation& row : trace.allocations) {
    if (row.stack == 0 && row.bytes > 0 && row.correlation != 0)
      waiting[{trace.process_of(row), row.correlation}] = &row;
  }
  if (waiting.empty() || !trace.has_stacks()) return;
  const std::vector<CallKind> kinds = classify_calls(trace.strings);
  for (const Call& call : trace.calls) {
    if (kinds[call.name] != CallKind::kAllocate) continue;
    const auto found = waiting.find({trace.process_of(call), call.correlation});
    if (found != waiting.end()) found->second->stack = call.stack;
  }
}

void classify_waits_by_call(TraceDraft& trace, CallFinder& finder) {
  if (trace.waits.empty()) return;
  std::vector<WaitKind> kinds(trace.strings.size());
  std::ranges::transform(trace.strings, kinds.begin(), wait_kind_of_call);
  for (Wait& wait : trace.waits) {
    const Index call =
        finder.find(trace.streams[wait.stream].process, wait.correlation, wait.start);
    if (call != kNone && kinds[trace.calls[call].name] != WaitKind::kUnspecified)
      wait.kind = kinds[trace.calls[call].name];
  }
}

}  // namespace warptrace
