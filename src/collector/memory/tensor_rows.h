#pragma once

#include <cstdint>
#include <map>
#include <span>

#include "collector/memory/allocator_hook.h"
#include "collector/outbox.h"
#include "collector/window.h"
#include "trace/memory/net_changes.h"
#include "trace/memory/totals_tracker.h"

namespace warptrace {

struct TensorEvent : AllocatorEvent {
  Time time = 0;
  std::uint32_t tid = 0;
  StackId stack = 0;
  bool awaits_launch = false;
  bool is_for_autograd = false;
};

// Turns the allocator's events into rows. For the collector's thread.
class TensorRows {
 public:
  explicit TensorRows(const Window& window) : window_(window) {}

  void add(std::span<const TensorEvent> events, Outbox& outbox);

 private:
  const Window& window_;
  NetChanges<TensorEvent> outside_window_;
  std::map<std::int32_t, TotalsTracker> totals_;  // by device
};

}  // namespace warptrace
