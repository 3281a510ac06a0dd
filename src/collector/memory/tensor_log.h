#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <vector>

#include "collector/memory/tensor_rows.h"
#include "collector/stacks/call_origin.h"
#include "collector/stacks/python_stacks.h"

namespace warptrace {

// PyTorch's allocations and releases, each allocation with its stack. There is one per process,
// and it is never destroyed.
//
// An operator allocates its results and then launches the kernel that fills them, so an allocation
// takes the stack of the launch that follows it from the same instruction. That names its operator,
// and in the backward pass its forward line, at no further cost.
class TensorLog {
 public:
  using NativeStack = std::function<StackId(std::unique_lock<std::mutex>& lock)>;

  // `mutex` is that of the tree of stacks. `python` and `native` may be null.
  TensorLog(std::mutex& mutex, const TraceClock& clock, PythonStacks* python, NativeStack native)
      : mutex_(mutex), clock_(clock), python_(python), native_(std::move(native)) {}

  // In a forked child, where the parent's lock is unusable, or once nothing more is recorded.
  static void abandon();

  // Without the lock. False if PyTorch is not loaded, yet.
  bool start();

  // These need the lock.
  void on_work(const CallOrigin& call);
  // Unless `is_last`, it leaves those that may still get their launch.
  void take(std::vector<TensorEvent>& events, bool is_last);
  std::uint64_t take_dropped() { return std::exchange(dropped_, 0); }

 private:
  struct OfThread;

  void on_event(const AllocatorEvent& event);
  StackId find_stack(const AllocatorEvent& event, OfThread& thread,
                     std::unique_lock<std::mutex>& lock);

  std::mutex& mutex_;
  const TraceClock& clock_;
  PythonStacks* const python_;
  const NativeStack native_;

  // Under the lock.
  std::vector<TensorEvent> events_;
  std::uint64_t taken_ = 0;  // so an event's number is this and its index
  std::uint64_t dropped_ = 0;
};

}  // namespace warptrace
