#pragma once

#include "collector/stacks/operator_log.h"
#include "symbols/memory.h"
#include "trace/records.h"

namespace warptrace {

// An operator that a thread is in the middle of.
struct OpenOperator {
  const void* run;
  OperatorLog::Operator* named;
  Address top_frame;  // of Python, when it began
  Time start;
  Time in_callees;
  StackId stack;    // 0 until something inside needs it
  StackId forward;  // of a backward operator, if it is known
  bool is_backward;
  bool is_wrapper;  // autograd's, around a backward operator
};

}  // namespace warptrace
