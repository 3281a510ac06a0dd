#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <system_error>
#include <vector>

#include "base/file.h"
#include "base/temporary_directory.h"
#include "trace/chunk_scanner.h"
#include "trace/spool.h"
#include "trace/spool_ring.h"

namespace warptrace {

// The recorder's side of the folder that trace/spool.h describes.
class SpoolFolder {
 public:
  // Throws Error.
  explicit SpoolFolder(const CaptureSettings& settings);
  SpoolFolder(const SpoolFolder&) = delete;
  SpoolFolder& operator=(const SpoolFolder&) = delete;
  ~SpoolFolder();

  const std::string& path() const { return folder_.path(); }

  // Passes on the chunks that have arrived, and frees their space.
  void drain(const std::function<void(const Chunk&)>& take);

  // Under --standby. Throws Error.
  void switch_tracing(bool on) const;

  bool was_removed() const;
  bool any_process_came() const { return any_process_came_; }

  // The traced processes that are still running and have more to write.
  std::vector<std::uint32_t> live_processes() const;

  // The processes that have died without a last chunk since this was last asked.
  std::vector<SourceId> take_deaths();

  // Why some process could not write to the folder, if one could not.
  std::optional<std::error_code> write_failure() const { return write_failure_; }

 private:
  struct Part {
    std::uint64_t offset = 0;
    std::uint64_t discarded = 0;
    ChunkScanner scanner;
  };

  struct HeldChunk {
    ChunkHeader header;
    std::string bytes;
  };

  using Take = std::function<void(const Chunk&)>;

  // What one process has in the folder. Its chunks come through files and a ring, in any mix, and
  // must be passed on in order.
  struct Spool {
    std::uint32_t pid = 0;
    SourceId source = 0;
    std::map<std::string, Part> parts;  // by file name; a failed write ends a part
    std::optional<SpoolRing> ring;
    std::deque<HeldChunk> from_ring;
    std::uint32_t ring_read_up_to = 0;  // the sequence after the ring's last, as this round began
    std::uint32_t next_sequence = 0;
    bool has_last_chunk = false;
    bool is_dead = false;

    void read_ring();
    void pass_on_ring_before(std::uint32_t sequence, const Take& take);
    void pass_on(const Chunk& chunk, const Take& take);
  };

  Spool& spool_of(const std::string& file);
  void read_rings();
  void drain_part(const std::string& name, const Take& take);
  void remove_finished_spools();

  TemporaryDirectory folder_;
  std::optional<File> lock_;  // closed first, since Windows removes no folder with an open file
  std::map<std::string, Spool> spools_;  // by "PID-ID"
  std::string buffer_;
  bool any_process_came_ = false;
  std::optional<std::error_code> write_failure_;
};

}  // namespace warptrace
