#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_set>
#include <vector>

#include "collector/memory/tensor_log.h"
#include "collector/stacks/native_stacks.h"
#include "collector/stacks/torch_operators.h"

namespace warptrace {

// Who made each call and each tensor: its thread's Python frames, with PyTorch's operators between
// them and the native frames on top. There is one per process, and it is never destroyed.
class StackLog {
 public:
  StackLog(const CaptureSettings& settings, const Window& window);

  // For the program's threads.
  bool is_about(const CallCatalog::Entry& call) const;
  void on_call(const CallCatalog::Entry& call, const cupti::CallbackData& data);
  bool wants_exits() const { return has_captured_.load(std::memory_order_relaxed); }
  StackId stack_of_new_graph_node();
  bool has_python() const { return has_python_; }
  // Whether only the first launches need a stack, if they come very fast.
  bool may_skip_launches() const { return !has_python_ && !settings_.wants_every_native_stack(); }

  // For any thread.
  StackId stack_of_call(std::uint32_t correlation);

  // For the collector's thread.
  void prepare() { by_correlation_.touch_pages(); }
  void drain(Outbox& outbox, bool is_last);
  void stop();

 private:
  // Returns the module that it lies in.
  LoadedModule find_python();
  void find_torch();
  void follow_tensors();
  CallOrigin origin_of(const CallCatalog::Entry& call, const cupti::CallbackData& data);
  bool is_worth_unwinding(const CallCatalog::Entry& call, const cupti::CallbackData& data);

  const CaptureSettings& settings_;
  const Window& window_;
  bool has_python_ = false;  // perhaps one that cannot be read
  std::atomic<bool> has_captured_ = false;
  bool awaits_torch_ = false;
  bool awaits_allocator_ = false;
  std::vector<TensorEvent> tensor_events_;
  TensorRows tensor_rows_{window_};
  std::vector<std::string> refusals_;
  RecentStacks<1U << 20> by_correlation_;
  std::atomic<std::uint64_t> dropped_ = 0;

  std::mutex mutex_;
  StackTree tree_;
  std::unique_ptr<PythonStacks> python_;
  std::unique_ptr<TorchOperators> torch_;
  std::unique_ptr<NativeStacks> native_;
  std::unique_ptr<TensorLog> tensors_;
  std::unordered_set<const void*> launched_kernels_;
};

}  // namespace warptrace
