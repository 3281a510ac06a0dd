#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

#include "collector/call_catalog.h"
#include "collector/outbox.h"
#include "collector/pending_list.h"
#include "collector/window.h"
#include "nvidia/cupti.h"

namespace warptrace {

// Which stream or event each wait was for, read from the arguments of those few calls. CUPTI has
// records for this, but with them on it slows every call: 5 us for each of PyTorch's launches.
class WaitLog {
 public:
  WaitLog(const cupti::Functions& cupti, const Window& window, const TraceClock& clock)
      : cupti_(cupti), window_(window), clock_(clock) {}

  static bool is_about(const CallCatalog::Entry& call);

  // For the program's threads.
  void add_context(void* context);
  void remove_context(void* context);
  void on_call(const CallCatalog::Entry& call, const cupti::CallbackData& data);

  void drain(Outbox& outbox);

 private:
  static constexpr std::size_t kMaxPending = std::size_t{1} << 18;

  struct Entry {
    Wait wait;  // of no kind if it records an event
    Stream stream;
  };

  void add(const CallCatalog::Entry& call, const cupti::CallbackData& data, Time start);
  std::optional<Stream> identify(void* context, void* stream, bool is_per_thread) const;
  std::optional<Stream> identify_elsewhere(void* stream);

  const cupti::Functions& cupti_;
  const Window& window_;
  const TraceClock& clock_;

  std::mutex mutex_;  // for contexts_
  std::vector<void*> contexts_;
  PendingList<Entry, kMaxPending> entries_;
};

}  // namespace warptrace
