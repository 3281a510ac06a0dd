#pragma once

#include <mutex>
#include <vector>

#include "base/clock.h"
#include "collector/call_catalog.h"
#include "collector/outbox.h"
#include "collector/stacks/operator_memo.h"
#include "collector/stacks/python_stacks.h"
#include "collector/stacks/recent_stacks.h"
#include "collector/stacks/torch_hook.h"
#include "collector/window.h"

namespace warptrace {

// Follows PyTorch's operators on each thread, and ties the backward ones to the forward ones.
// There is one per process, and it is never destroyed.
class TorchOperators {
 public:
  // `mutex` is that of the tree of stacks.
  TorchOperators(PythonStacks& python, std::mutex& mutex, const TraceClock& clock)
      : python_(python), mutex_(mutex), clock_(clock) {}

  // In a forked child, where the parent's lock is unusable.
  static void abandon();

  // Without the lock. False if PyTorch is not loaded, yet. Throws Error as hook_torch().
  bool start();

  // These need the lock.
  bool has_started() const { return has_started_; }
  CallOrigin origin_of(const CallCatalog::Entry& call, const cupti::CallbackData& data);
  void drain(Outbox& outbox, const Window& window);
  void stop();

 private:
  struct OfThread;

  void on_begin(const TorchOperator& started);
  void on_end(const void* run);
  void on_backward(const TorchOperator& started);
  void link_to_forward(const TorchOperator& started, OfThread& thread);
  void follow_memo();
  void add_row(Outbox& outbox, const OperatorLog::Runs& runs, OperatorRuns row);

  PythonStacks& python_;
  std::mutex& mutex_;
  const TraceClock& clock_;
  OperatorLog log_;
  RecentStacks<1U << 18> by_forward_operator_;

  // Under the lock.
  OperatorMemo memo_;
  bool has_started_ = false;
  bool has_stopped_ = false;
  TorchHook hook_ = TorchHook::kAllOperators;
  std::vector<std::pair<OperatorLog::Operator*, OperatorRuns>> long_runs_;
  Time last_drained_ = clock_.now();
};

}  // namespace warptrace
