#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <list>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "collector/call_catalog.h"
#include "collector/outbox.h"
#include "collector/range_log.h"
#include "symbols/native/unwinder.h"

namespace warptrace {

// For `debug --crash`: waits after each launch, so that a fault is seen on the stack that caused
// it. A kernel may be waiting for the host or for another GPU, so the wait has a limit; a launch
// that outlasts it stays a suspect.
class LaunchChecker {
 public:
  // `save_now` returns once all that is known is on disk, since the program may abort next.
  // Throws Error if the driver lacks a function.
  LaunchChecker(RangeLog& ranges, const TraceClock& clock, std::function<void()> save_now);

  static bool is_about(const CallCatalog::Entry& call);

  // For the program's threads.
  void on_call(const CallCatalog::Entry& call, const cupti::CallbackData& data);

  void drain(Outbox& outbox);

 private:
  struct Launch {
    std::uint32_t correlation = 0;
    std::uint32_t tid = 0;
    void* context = nullptr;
    void* stream = nullptr;
    std::string kernel;
    std::string ranges;
    std::vector<ReturnAddress> stack;
  };

  void before_launch(const CallCatalog::Entry& call, const cupti::CallbackData& data, void* stream);
  void after_launch(const CallCatalog::Entry& call, const cupti::CallbackData& data, void* stream);
  int wait_for(void* stream, Time timeout) const;
  void report(std::uint32_t error, std::string_view call, std::uint32_t current_launch);

  RangeLog& ranges_;
  const TraceClock& clock_;
  std::function<void()> save_now_;
  int (*query_stream_)(void*) = nullptr;
  int (*synchronize_stream_)(void*) = nullptr;
  int (*is_capturing_)(void*, int*) = nullptr;
  int (*exchange_capture_mode_)(int*) = nullptr;

  std::atomic<bool> is_launching_ = false;  // threads take turns
  std::atomic<bool> has_faulted_ = false;
  std::mutex reporting_;  // held until the fault is saved, so that no thread aborts before

  std::mutex mutex_;
  std::list<Launch> suspects_;
  std::set<std::string> slow_kernels_;
  std::vector<std::pair<std::string, std::string>> properties_;
};

}  // namespace warptrace
