#include "collector/memory/tensor_rows.h"

#include "trace/stacks/stack_tree.h"

namespace warptrace {
namespace {

// Finer times would be noise, and most of these rows' size in the file.
constexpr Time kTimeStep = 1024;

TensorAllocation row_for(const TensorEvent& event, Outbox& outbox) {
  return {.time = event.time / kTimeStep * kTimeStep,
          .address = event.address,
          .bytes = event.bytes,
          .stream = outbox.stream({.device = event.device, .id = kNone}),
          .thread = outbox.known_thread(event.tid),
          .stack = event.stack == StackTree::kDropped ? 0 : event.stack,
          .is_for_autograd = event.is_for_autograd};
}

}  // namespace

void TensorRows::add(std::span<const TensorEvent> events, Outbox& outbox) {
  const auto restate_totals = [this] {
    for (auto& [device, tracker] : totals_) tracker.forget();
  };
  restate_totals();
  Batch& rows = outbox.rows();
  for (const TensorEvent& event : events) {
    const bool has_failed = event.address == 0;
    if (!has_failed && !window_.admits_span(event.time, event.time)) {
      outside_window_.add(event);
      continue;
    }
    if (!outside_window_.empty()) {
      for (const TensorEvent& earlier : outside_window_.take())
        rows.tensor_allocations.push_back(row_for(earlier, outbox));
      restate_totals();
    }
    TensorAllocation row = row_for(event, outbox);
    if (has_failed) {
      row.bytes = 0;
      totals_[event.device].forget();
    }
    if (const auto totals = totals_[event.device].before(row, event.live, event.reserved))
      rows.allocator_totals.push_back(*totals);
    if (has_failed) {
      rows.failed_allocations.push_back({.time = row.time,
                                         .bytes = static_cast<std::uint64_t>(event.bytes),
                                         .stream = row.stream,
                                         .stack = row.stack});
    } else {
      rows.tensor_allocations.push_back(row);
    }
  }
}

}  // namespace warptrace
