#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

#include "base/shared_memory.h"

namespace warptrace {

// A ring of bytes in shared memory, from one collector to the recorder. The collector maps it when
// CUDA starts, and leaves it untouched for as long as it can open its spool. A process that runs
// out of descriptors, drops root or enters a chroot can still reach it.
class SpoolRing {
 public:
  // The recorder empties it every 20 ms, and a kernel takes some 3 bytes.
  static constexpr std::size_t kFileSize = std::size_t{1} << 20;

  static std::optional<SpoolRing> create(const std::string& path);
  static std::optional<SpoolRing> open(const std::string& path);

  // For the collector. All of the bytes or, if they do not fit, none.
  bool put(std::string_view bytes);
  std::uint64_t bytes_taken() const;
  bool is_empty() const;
  void note_loss(std::error_code cause);

  // For the recorder.
  std::string take();
  // Why the process could not write its spool, if that has cost it a chunk.
  std::optional<std::error_code> cause_of_loss() const;

 private:
  struct Layout;

  explicit SpoolRing(SharedMemory memory) : memory_(std::move(memory)) {}
  Layout& layout() const;

  SharedMemory memory_;
};

}  // namespace warptrace
