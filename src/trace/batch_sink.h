#pragma once

#include "trace/batch.h"
#include "trace/trace.h"

namespace warptrace {

// Where a reader of any format puts what it finds.
class BatchSink {
 public:
  virtual ~BatchSink() = default;

  // May use the batch as scratch space.
  virtual void add(Batch& batch) = 0;

  // Batches of the source that reach up to this time were left out on purpose.
  virtual void note_skipped(SourceId /*source*/, Time /*last_time*/) {}

  virtual Damage& damage() = 0;
};

}  // namespace warptrace
