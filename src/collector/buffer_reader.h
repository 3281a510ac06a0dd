#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "collector/buffer_pool.h"
#include "collector/translator.h"
#include "nvidia/cupti.h"

namespace warptrace {

// Passes each record in CUPTI's buffers to the translator exactly once.
//
// CUPTI hands a buffer back only when every record in it is finished, so one long kernel, or a
// queue that never drains, holds back all that lies beside it, and a kill would lose that. A forced
// flush would release it, but at the price of the running kernels' times. So we read finished
// records early, in place. That rests on behaviour that NVIDIA does not document, and is therefore
// checked: a record read early must be the same when its buffer comes back.
class BufferReader {
 public:
  BufferReader(const cupti::Functions& cupti, Translator& translator);

  // Also tells the translator which operations are unfinished.
  void read_early(Buffer& buffer, Time now);

  void read_returned(const Buffer& buffer);

  // How many records read_returned() would pass on. Any thread may ask.
  std::uint64_t count_unread(const Buffer& buffer) const;

 private:
  struct Seen {
    std::size_t offset;
    bool looked_finished;
  };

  template <class Visit>
  bool for_each_record(const Buffer& buffer, const Visit& visit) const;
  std::size_t size_of(std::uint32_t kind) const;
  bool has_settled(Buffer& buffer, std::size_t offset, Time now) const;
  void find_unread(Buffer& buffer);
  bool read_if_finished(Buffer& buffer, Seen seen, Time now);
  void stop_reading_early();

  const cupti::Functions& cupti_;
  Translator& translator_;
  std::array<std::size_t, 128> sizes_{};  // by kind
  std::vector<Seen> seen_;
  bool reads_early_ = true;
};

}  // namespace warptrace
