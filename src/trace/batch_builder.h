#pragma once

#include <cstdint>
#include <string_view>

#include "trace/batch.h"
#include "trace/interner.h"

namespace warptrace {

// Fills the batches of one source, one after the other. Indices hold until take().
//
//   builder.rows().calls.push_back({start, end, id, builder.thread(tid), builder.string(name)});
class BatchBuilder {
 public:
  // Longer names are cut, so that no single name can make a chunk unwritable.
  static constexpr std::size_t kLongestString = std::size_t{1} << 20;

  explicit BatchBuilder(SourceId source) { batch_.source = source; }

  Batch& rows() { return batch_; }
  const Batch& rows() const { return batch_; }

  StringId string(std::string_view text);
  Index stream(const Stream& stream) { return streams_.intern(batch_.streams, stream); }
  Index work(const Work& work) { return works_.intern(batch_.works, work); }
  Index thread(std::uint64_t id, std::string_view name = {});
  // Gives the frame the source's next id, which holds in all later batches too.
  StackId add_frame(CallFrame frame);

  void add_property(std::string_view key, std::string_view value);
  void add_notice(std::string_view id, std::string_view message, std::uint64_t count = 1);

  // Roughly the memory that the batch takes.
  std::size_t bytes() const;

  // Hands the batch over in `out` and starts the next one in the memory that `out` had.
  void take(Batch& out);

 private:
  Batch batch_;
  std::size_t string_bytes_ = 0;
  StackId last_frame_ = 0;
  Interner strings_;
  Interner streams_;
  Interner threads_;
  Interner works_;
};

// An id that no other process, file or run has.
SourceId new_source_id();

}  // namespace warptrace
