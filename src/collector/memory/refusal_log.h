#pragma once

#include <atomic>
#include <cstdint>

#include "base/clock.h"
#include "collector/call_catalog.h"
#include "collector/outbox.h"
#include "collector/pending_list.h"

namespace warptrace {

// The allocations that CUDA refused, with their sizes, which CUPTI's records of calls lack.
class RefusalLog {
 public:
  explicit RefusalLog(const TraceClock& clock) : clock_(clock) {}

  static bool is_about(const CallCatalog::Entry& call);
  static bool is_refusal(const cupti::CallbackData& data);

  // For the program's threads.
  void add(const CallCatalog::Entry& call, const cupti::CallbackData& data, StackId stack);

  void drain(Outbox& outbox);

 private:
  static constexpr std::size_t kMaxPending = std::size_t{1} << 16;

  struct Entry {
    FailedAllocation row;
    std::uint32_t context = 0;
  };

  const TraceClock& clock_;
  PendingList<Entry, kMaxPending> entries_;
  std::atomic<std::uint32_t> last_correlation_ = 0;
};

}  // namespace warptrace
