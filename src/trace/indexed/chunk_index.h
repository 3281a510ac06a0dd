#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/file.h"
#include "trace/chunk.h"
#include "trace/trace.h"

namespace warptrace {

// Where each chunk of a .wtr file lies, found by hopping from header to header. The file may be
// cut or damaged.
class ChunkIndex {
 public:
  struct Entry {
    std::uint64_t offset = 0;
    Interval time;  // closed
    std::uint32_t payload_size = 0;
    std::uint8_t flags = 0;
    bool is_damaged = false;

    bool has(std::uint32_t flag) const { return (flags & flag) != 0; }
    bool meets(Interval window) const {
      return time.start <= window.end && time.end >= window.start;
    }
  };

  struct Source {
    SourceId id = 0;
    // In order. A keyframe stands after the chunks that it sums up.
    std::vector<Entry> entries;
  };

  // `start` is 0, or where keyframes of all living sources lie. Throws Error for a newer format.
  ChunkIndex(File file, std::uint64_t start);

  std::vector<Source>& sources() { return sources_; }
  const std::vector<Source>& sources() const { return sources_; }
  const Damage& damage() const { return damage_; }

  // False if it is damaged, which is then counted.
  bool decode(Entry& entry, Batch& batch);

 private:
  void scan(std::uint64_t offset);
  std::uint64_t find_next_start(std::uint64_t offset);
  std::string_view bytes_at(std::uint64_t offset, std::size_t count);

  File file_;
  std::uint64_t size_;
  std::vector<Source> sources_;
  Damage damage_;
  std::string buffer_;
  ChunkDecoder decoder_;
};

}  // namespace warptrace
