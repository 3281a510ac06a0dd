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

  // The source's next batch, which reaches up to `last_time`, was left out on purpose.
  virtual void skip(SourceId source, std::uint32_t sequence, Time last_time) = 0;

  virtual Damage& damage() = 0;
};

}  // namespace warptrace
