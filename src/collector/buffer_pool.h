#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "base/nanoseconds.h"
#include "base/pages.h"

namespace warptrace {

// The thread that asked for a buffer, as CUPTI's records and as the OS know it.
struct Borrower {
  std::uint32_t handle = 0;
  std::uint32_t tid = 0;
};

// A buffer for CUPTI's records, and how much of it has been read while CUPTI still had it.
struct Buffer {
  static constexpr std::size_t kSize = std::size_t{1} << 20;

  struct Sighting {
    std::uint64_t checksum = 0;
    Time since = 0;
  };

  struct Progress {
    std::size_t scanned = 0;
    std::vector<std::size_t> unfinished;  // offsets below `scanned` that are still to be read
    std::unordered_map<std::size_t, Sighting> unsettled;  // those of them that CUPTI does not mark
    std::size_t tail = kSize;    // where the last record lay at the previous look
    std::uint64_t checksum = 0;  // the sum over the records read
  };

  std::uint8_t* data() const { return static_cast<std::uint8_t*>(pages.data()); }

  Pages pages{kSize};
  std::size_t used = 0;  // known once CUPTI has returned it
  Borrower borrower;
  Progress progress;
};

// Buffers go round: spare, lent to CUPTI, returned and waiting to be read, spare again. CUPTI asks
// for them on the program's threads, so spares are zeroed and paged in beforehand, and the lock is
// never held for long.
class BufferPool {
 public:
  explicit BufferPool(std::size_t limit) : limit_(limit) {}

  // Null when `limit` buffers are in use, unless `past_limit` is set.
  Buffer* lend(Borrower borrower, bool past_limit);
  void mark_returned(const std::uint8_t* data, std::size_t used);

  // Whether CUPTI holds more than are kept ready.
  bool is_running_short() const;
  // Whether more than `limit` buffers are in use.
  bool is_overdrawn() const;

  // In the order of lending. They stay valid until someone takes them with next_returned().
  std::vector<Buffer*> lent() const;

  // Null if there is none. Hand it to recycle() afterwards.
  std::unique_ptr<Buffer> next_returned();
  void recycle(std::unique_ptr<Buffer> buffer);

  // Prepares spare buffers ahead of need. For a background thread.
  void replenish();

 private:
  std::size_t in_use() const { return lent_.size() + returned_.size(); }

  const std::size_t limit_;
  mutable std::mutex mutex_;
  std::vector<std::unique_ptr<Buffer>> spare_;
  std::vector<std::unique_ptr<Buffer>> lent_;
  std::deque<std::unique_ptr<Buffer>> returned_;
};

}  // namespace warptrace
