#pragma once

#include <span>
#include <vector>

#include "collector/stacks/call_origin.h"
#include "collector/stacks/loop_memo.h"
#include "collector/stacks/open_operator.h"
#include "symbols/python/own_interpreter.h"
#include "trace/stacks/stack_tree.h"

namespace warptrace {

// Puts the calling thread's Python frames into the tree. All but the first two need the tree's
// lock.
class PythonStacks {
 public:
  PythonStacks(python::OwnInterpreter interpreter, StackTree& tree)
      : interpreter_(std::move(interpreter)), tree_(tree) {}

  Address top_frame() const { return interpreter_.top_frame(); }
  bool is_ending() const { return interpreter_.is_ending(); }

  // With the operators between the frames. A backward one continues its forward one's stack.
  StackId current(std::span<OpenOperator> open);
  // Without operators.
  CallOrigin::Place place();

  StackId extend(StackId stack, const OperatorLog::Operator& named, CallFrameKind kind);

 private:
  StackId extend(StackId stack, const python::RawFrame& frame);

  const python::OwnInterpreter interpreter_;
  StackTree& tree_;
  std::vector<python::RawFrame> frames_;
  LoopMemo by_fingerprint_;
  python::Code code_;
};

}  // namespace warptrace
