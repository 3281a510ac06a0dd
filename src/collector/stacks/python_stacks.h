#pragma once

#include <span>
#include <vector>

#include "collector/stacks/open_operator.h"
#include "symbols/python/own_interpreter.h"
#include "trace/stacks/stack_tree.h"

namespace warptrace {

// Puts the calling thread's Python frames into the tree. All but top_frame() needs the tree's lock.
class PythonStacks {
 public:
  PythonStacks(python::OwnInterpreter interpreter, StackTree& tree)
      : interpreter_(std::move(interpreter)), tree_(tree) {}

  Address top_frame() const { return interpreter_.top_frame(); }

  // With the operators between the frames. A backward one continues its forward one's stack.
  StackId current(std::span<OpenOperator> open = {});
  // Of the innermost frame's instruction, as current() last read it.
  std::int32_t last_offset() const { return frames_.empty() ? 0 : frames_[0].offset; }

  StackId extend(StackId stack, const OperatorLog::Operator& named, CallFrameKind kind);

 private:
  StackId extend(StackId stack, const python::RawFrame& frame);

  const python::OwnInterpreter interpreter_;
  StackTree& tree_;
  std::vector<python::RawFrame> frames_;
  python::Code code_;
};

}  // namespace warptrace
