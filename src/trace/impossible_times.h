#pragma once

#include "trace/trace.h"

namespace warptrace {

// Holds the operations' times against what must be true of any run: a stream does its work in
// order, and a wait returns only when that work is done. An operation that provably cannot have
// lasted as long as it says is shortened. Whatever does not fit is counted in an `impossible-times`
// notice. The operations must be linked to their calls.
void repair_impossible_times(Trace& trace);

}  // namespace warptrace
