#include "trace/chunk_scanner.h"

#include <algorithm>
#include <utility>

namespace warptrace {

void ChunkScanner::append(std::string_view bytes) {
  buffer_.erase(0, std::exchange(position_, 0));
  buffer_ += bytes;
}

std::optional<Chunk> ChunkScanner::next() {
  for (;;) {
    const std::string_view bytes = rest();
    // Recordings joined with `cat` have file headers in their middle.
    if (const auto file = parse_file_header(bytes)) {
      require_known_format(*file);
      position_ += sizeof(FileHeader);
      searching_ = false;
      continue;
    }
    if (bytes.size() < sizeof(ChunkHeader)) return std::nullopt;

    if (const auto header = parse_chunk_header(bytes)) {
      const std::size_t size = sizeof(ChunkHeader) + header->stored_size;
      const Chunk chunk{*header, bytes.substr(0, size)};
      if (size > bytes.size()) {
        if (!finished_ || bytes.find(kChunkMarker, 1) == std::string_view::npos)
          return std::nullopt;
      } else if (checksum(chunk.stored()) == header->stored_checksum) {
        position_ += size;
        searching_ = false;
        return chunk;
      }
    }
    if (!skip_damage()) return std::nullopt;
  }
}

// Moves to the next marker. False if there is none yet.
bool ChunkScanner::skip_damage() {
  const std::string_view bytes = rest();
  if (!searching_ || bytes.starts_with(kChunkMarker)) ++damaged_;
  searching_ = true;
  const std::size_t marker = bytes.find(kChunkMarker, 1);
  if (marker != std::string_view::npos) {
    // A file header in between may announce a version that we must not read.
    position_ += std::min(marker, bytes.substr(0, marker).find(kFileMagic, 1));
    return true;
  }
  // The last bytes may be the start of a marker, with a file header before it.
  position_ += bytes.size() - (finished_ ? 0 : sizeof(FileHeader) + kChunkMarker.size());
  return false;
}

}  // namespace warptrace
