#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <unordered_set>
#include <vector>

#include "collector/call_catalog.h"
#include "collector/outbox.h"
#include "collector/stacks/native_stacks.h"
#include "collector/stacks/operator_log.h"
#include "collector/stacks/operator_memo.h"
#include "collector/stacks/recent_stacks.h"
#include "collector/stacks/torch_hook.h"
#include "collector/window.h"
#include "symbols/python/own_interpreter.h"

namespace warptrace {

// Who made each call: its thread's Python frames, with PyTorch's operators between them and the
// native frames on top. In the backward pass, the stack continues that of the forward operator.
//
// There is one per process, and it is never destroyed.
class StackLog {
 public:
  StackLog(const CaptureSettings& settings, const Window& window);

  // In a forked child, where the parent's lock is unusable.
  static void abandon();

  // For the program's threads.
  bool is_about(const CallCatalog::Entry& call) const;
  void on_call(const CallCatalog::Entry& call, const cupti::CallbackData& data);
  StackId stack_of_new_graph_node();
  // Whether only the first launches need a stack, if they come very fast.
  bool may_skip_launches() const { return !has_python_ && !settings_.wants_every_native_stack(); }

  // For the collector's thread.
  void prepare() { by_correlation_.touch_pages(); }
  StackId stack_of_call(std::uint32_t correlation);
  void drain(Outbox& outbox);
  void stop();

 private:
  struct OpenOperator;
  struct ThreadOperators;
  static ThreadOperators& own_operators();

  void find_python();
  void find_torch();
  void on_operator_begins(const TorchOperator& started);
  void on_operator_ends(const void* run);
  void link_to_forward(const TorchOperator& started, ThreadOperators& thread);

  // These need the lock.
  bool is_worth_unwinding(const CallCatalog::Entry& call, const cupti::CallbackData& data);
  StackId stack_with_operators(const CallCatalog::Entry& call, const cupti::CallbackData& data);
  StackId python_stack(std::span<OpenOperator> open);
  void follow_memo();
  void add_runs(Outbox& outbox, const std::vector<OperatorLog::Runs>& runs, OperatorRuns row);
  StackId extend(StackId stack, const python::RawFrame& frame);
  StackId extend(StackId stack, const OperatorLog::Operator& named, CallFrameKind kind);

  const CaptureSettings& settings_;
  const Window& window_;
  bool has_python_ = false;  // perhaps one that cannot be read
  std::optional<python::OwnInterpreter> python_;
  bool awaits_torch_ = false;
  std::vector<std::string> refusals_;
  Time last_drained_ = settings_.clock.now();

  OperatorLog operators_;
  RecentStacks<1U << 20> by_correlation_;
  RecentStacks<1U << 18> by_forward_operator_;
  std::atomic<std::uint64_t> dropped_ = 0;

  std::mutex mutex_;
  StackTree tree_;
  OperatorMemo memo_;
  bool has_torch_ = false;
  bool is_hooked_ = true;
  bool has_stopped_ = false;
  std::optional<NativeStacks> native_;
  std::unordered_set<const void*> launched_kernels_;
  std::vector<python::RawFrame> frames_;
  python::Code code_;
};

}  // namespace warptrace
