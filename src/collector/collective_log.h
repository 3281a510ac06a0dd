#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <string_view>

#include "collector/outbox.h"
#include "collector/pending_list.h"
#include "collector/window.h"
#include "trace/nccl_ledger.h"

namespace warptrace {

// The collectives that this process asks NCCL for. They are counted also outside the window, so
// that their numbers agree among ranks whose windows do not.
class CollectiveLog {
 public:
  CollectiveLog(const TraceClock& clock, const Window& window) : clock_(clock), window_(window) {}

  // For each range of NCCL's, on the program's thread.
  void enter(std::uint32_t tid, std::string_view function, const NcclArguments& arguments);
  void leave(const NcclArguments& arguments);

  void drain(Outbox& outbox);
  // Repeats what drain() says only once, in case that batch was lost.
  void describe(Outbox& outbox);
  // The last calls from before the window, for a job that may be hanging in one of them.
  void drain_missed(Outbox& outbox);

 private:
  static constexpr std::size_t kMaxPending = std::size_t{1} << 18;
  static constexpr std::size_t kMaxMissed = 256;

  const TraceClock& clock_;
  const Window& window_;
  PendingList<CollectiveCall, kMaxPending> pending_;  // with the threads' ids

  std::mutex mutex_;
  NcclLedger ledger_;
  std::deque<CollectiveCall> missed_;
  std::string described_;  // the largest communicator, as it was last written
};

}  // namespace warptrace
