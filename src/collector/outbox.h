#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <unordered_set>

#include "trace/batch_builder.h"

namespace warptrace {

// The batch that is being filled. Once tracing has started, only the collector's thread touches it.
class Outbox : public BatchBuilder {
 public:
  using BatchBuilder::BatchBuilder;

  // A thread's row. The first time, it gets the name that the OS knows it by.
  Index known_thread(std::uint32_t tid);
  void name_thread(std::uint32_t tid, std::string_view name);

  bool is_full() const { return bytes() > std::size_t{4} << 20; }
  // For a batch that could not be written: later ones refer to the stacks that it defined.
  void keep_frames_of(const Batch& lost);
  void count_dropped(std::uint64_t events);

 private:
  bool is_first_sight(std::uint32_t tid);

  std::unordered_set<std::uint32_t> named_threads_;
};

}  // namespace warptrace
