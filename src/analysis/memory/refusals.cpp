#include "analysis/memory/refusals.h"

#include <algorithm>
#include <ranges>
#include <vector>

#include "trace/call_kind.h"

namespace warptrace {
namespace {

Index device_used_by(const Trace& trace, Index process) {
  for (const Allocation& row : std::views::reverse(trace.allocations)) {
    if (trace.process_of(row) == process && row.kind == MemoryKind::kDevice)
      return trace.device_of(row);
  }
  return kNone;
}

// Other tools' traces and older recordings have only the calls, without the sizes.
std::vector<std::optional<Refusal>> last_by_process(const Trace& trace) {
  std::vector<std::optional<Refusal>> last(trace.processes.size());
  std::vector<std::uint32_t> correlations(last.size());
  for (const Call& call : trace.calls) {
    if (call.result != kOutOfMemoryResult) continue;
    const Index process = trace.process_of(call);
    const std::string_view name = trace.text(call.name);
    correlations[process] = call.correlation;
    last[process] = {.time = call.end,
                     .process = process,
                     .stack = call.stack,
                     .is_on_host = memory_kind_of_call(name) == MemoryKind::kPinned,
                     .call = name};
  }
  std::vector<Time> refused_by_cuda(last.size(), -kForever);
  for (const FailedAllocation& row : trace.failed_allocations) {
    constexpr Time kLongestRetry = 10 * kSecond;
    const Index process = trace.process_of(row);
    std::optional<Refusal>& known = last[process];
    const bool is_that_call =
        known && row.correlation != 0 && row.correlation == correlations[process];
    if (row.correlation != 0) refused_by_cuda[process] = row.time;
    if (known && !is_that_call && row.time < known->time) continue;
    known = {.time = row.time,
             .bytes = row.bytes == 0 ? std::nullopt : std::optional(row.bytes),
             .process = process,
             .device = trace.device_of(row),
             .stack = row.stack,
             .is_on_host = row.kind == MemoryKind::kPinned,
             .is_pytorchs = row.correlation == 0,
             .has_reached_cuda = recorder_of(trace) == nullptr ||
                                 refused_by_cuda[process] > row.time - kLongestRetry,
             .call = is_that_call ? known->call : ""};
  }
  return last;
}

bool is_granted_later(const Trace& trace, const Refusal& refusal) {
  const auto is_granted = [&](const auto& row) {
    return row.time > refusal.time && row.bytes > 0 && trace.process_of(row) == refusal.process &&
           static_cast<std::uint64_t>(row.bytes) >= refusal.bytes.value_or(UINT64_MAX);
  };
  return refusal.is_pytorchs ? std::ranges::any_of(trace.tensor_allocations, is_granted)
                             : std::ranges::any_of(trace.allocations, is_granted);
}

// It stops counting once they are more than `most_launches`.
std::uint64_t count_launches_after(const Trace& trace, const Refusal& refusal,
                                   std::uint64_t most_launches) {
  const std::vector<CallKind> kinds = classify_calls(trace.strings);
  std::uint64_t launches = 0;
  for (const Call* call = std::ranges::lower_bound(trace.calls, refusal.time, {}, &Call::start);
       call != trace.calls.end() && launches <= most_launches; ++call) {
    if (launches_kernels(kinds[call->name]) && trace.process_of(*call) == refusal.process)
      ++launches;
  }
  return launches;
}

}  // namespace

std::optional<Refusal> find_last_refusal(const Trace& trace, std::uint64_t most_launches_after) {
  std::optional<Refusal> first;
  for (std::optional<Refusal>& refusal : last_by_process(trace)) {
    if (!refusal || (first && first->time <= refusal->time)) continue;
    refusal->launches_after = count_launches_after(trace, *refusal, most_launches_after);
    if (refusal->launches_after <= most_launches_after && !is_granted_later(trace, *refusal))
      first = refusal;
  }
  if (first &&
      (first->device == kNone || trace.devices[first->device].properties.ordinal == kUnknown))
    first->device = device_used_by(trace, first->process);
  return first;
}

}  // namespace warptrace
