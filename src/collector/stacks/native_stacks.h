#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

#include "base/clock.h"
#include "collector/stacks/loop_memo.h"
#include "symbols/native/unwinder.h"
#include "trace/stacks/stack_tree.h"

namespace warptrace {

// Puts the calling thread's native frames on top of a stack, as modules and offsets. The recorder
// names them. All calls are made under the lock of the tree.
class NativeStacks {
 public:
  // Unless `is_thorough`, it gives up on stacks that it has not seen while unwinding such takes
  // more than a small share of the time. Frames from `boundary` outwards are left out.
  NativeStacks(const TraceClock& clock, bool is_thorough, LoadedModule boundary)
      : clock_(clock), is_thorough_(is_thorough), boundary_(std::move(boundary)) {}

  // It lets go of the lock while it unwinds.
  StackId extend(StackTree& tree, StackId stack, std::unique_lock<std::mutex>& lock);

 private:
  struct Place {
    std::uint32_t module = 0;
    std::uint64_t offset = 0;
  };
  struct Unwound {
    std::vector<ReturnAddress> addresses;
    std::vector<std::pair<std::string, std::uint64_t>> places;  // the outermost first
  };

  Unwound unwind_from(const void* anchor) const;
  std::uint32_t remember(const void* anchor, const Unwound& stack);

  const TraceClock& clock_;
  const bool is_thorough_;
  const LoadedModule boundary_;
  StackMemo memo_;
  LoopMemo extended_;                      // by the path and the stack beneath it
  std::vector<std::vector<Place>> paths_;  // by their number in the memo
  std::size_t places_ = 0;
  std::vector<std::string> modules_;
  const Time start_ = clock_.now();
  Time unwinding_ = 0;
};

}  // namespace warptrace
