#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <list>
#include <mutex>
#include <vector>

#include "nvidia/cupti_abi.h"

namespace standin {

// On the clock that CUPTI was given.
std::uint64_t cupti_time(std::int64_t monotonic);

// Longer than our structs, as real records are.
std::size_t record_size(std::uint32_t kind);

// Keeps records as CUPTI was seen to: GPU work is entered at launch, without times and marked
// unfinished, and a buffer goes back only when all its records are finished, or by force.
class ActivityBuffers {
 public:
  warptrace::cupti::BufferRequested request = nullptr;
  warptrace::cupti::BufferCompleted complete = nullptr;

  bool per_thread = false;

  // With `finishes_at` (on the monotonic clock), it shows its times only from then on.
  template <class Record>
  void add(const Record& record, std::int64_t finishes_at = 0) {
    if constexpr (requires { record.start; }) {
      add_bytes(&record, sizeof record, offsetof(Record, start), finishes_at);
    } else {
      add_bytes(&record, sizeof record, 0, 0);
    }
  }

  void flush(bool forced);
  std::size_t take_dropped();

 private:
  struct Unfinished {
    std::uint8_t* record;
    std::size_t times_offset;
    std::array<std::uint64_t, 2> times;
    std::int64_t finishes_at;
  };
  struct Buffer {
    std::uint8_t* data = nullptr;
    std::size_t size = 0;
    std::size_t used = 0;
    std::uint32_t owner = 0;
    std::vector<Unfinished> unfinished;
  };

  void add_bytes(const void* record, std::size_t size, std::size_t times_offset,
                 std::int64_t finishes_at);

  std::mutex mutex_;
  std::list<Buffer> buffers_;
  std::size_t dropped_ = 0;
};

}  // namespace standin
