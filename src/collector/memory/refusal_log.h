#pragma once

#include <cstdint>
#include <mutex>
#include <vector>

#include "base/clock.h"
#include "collector/call_catalog.h"
#include "collector/outbox.h"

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
  struct Entry {
    FailedAllocation row;
    std::uint32_t context = 0;
  };

  const TraceClock& clock_;
  std::mutex mutex_;
  std::vector<Entry> entries_;
  std::uint32_t last_correlation_ = 0;
  std::uint64_t dropped_ = 0;
};

}  // namespace warptrace
