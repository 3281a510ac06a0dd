#include "trace/indexed/chunk_index.h"

#include <algorithm>
#include <unordered_map>

namespace warptrace {

ChunkIndex::ChunkIndex(File file, std::uint64_t start)
    : file_(std::move(file)), size_(file_.size()) {
  scan(start);
  damage_.cut |= sources_.empty();
}

void ChunkIndex::scan(std::uint64_t offset) {
  struct Known {
    std::size_t source = 0;
    std::uint32_t next_sequence = 0;
  };
  std::unordered_map<SourceId, Known> by_id;
  const bool starts_midway = offset != 0;
  std::uint64_t last_header = offset;
  while (offset < size_) {
    const std::string_view bytes = bytes_at(offset, sizeof(ChunkHeader));
    if (const std::optional<FileHeader> version = parse_file_header(bytes)) {
      require_known_format(*version);
      last_header = std::exchange(offset, offset + sizeof(FileHeader));
      continue;
    }
    const std::optional<ChunkHeader> header = parse_chunk_header(bytes);
    if (!header || offset + sizeof(ChunkHeader) + header->stored_size > size_) {
      // A cut recording may have another joined to it, which then starts within its last chunk.
      const bool is_cut = header || bytes.size() < sizeof(ChunkHeader);
      last_header = offset = find_next_start((header ? offset : last_header) + 1);
      if (offset == size_ && is_cut) {
        damage_.cut = true;
      } else {
        ++damage_.damaged_chunks;
      }
      continue;
    }

    const auto [found, is_new] = by_id.try_emplace(header->source, Known{sources_.size()});
    if (is_new) sources_.push_back({header->source});
    Known& known = found->second;
    const bool is_keyframe = header->has(ChunkHeader::kKeyframe);
    if (is_new && starts_midway) known.next_sequence = header->sequence;
    // A keyframe counts only if it opens the source, or sums up just the chunks that were seen.
    const bool counts = is_keyframe ? header->sequence + (is_new ? 0 : 1) == known.next_sequence
                                    : header->sequence >= known.next_sequence;
    if (counts) {
      if (!is_keyframe) damage_.missing_chunks += header->sequence - known.next_sequence;
      known.next_sequence = header->sequence + 1;
      const auto usable = [](Time time) { return std::clamp(time, -kForever, kForever); };
      sources_[known.source].entries.push_back(
          {offset,
           {usable(header->first_time), usable(header->last_time)},
           header->payload_size,
           static_cast<std::uint8_t>(header->flags)});
    }
    last_header = std::exchange(offset, offset + sizeof(ChunkHeader) + header->stored_size);
  }
  std::erase_if(sources_, [](const Source& source) { return source.entries.empty(); });
}

std::uint64_t ChunkIndex::find_next_start(std::uint64_t offset) {
  constexpr std::size_t kBlock = std::size_t{1} << 16;
  for (; offset < size_; offset += kBlock) {
    const std::string_view bytes = bytes_at(offset, kBlock + kChunkMarker.size() - 1);
    const std::size_t found = std::min(bytes.find(kChunkMarker), bytes.find(kFileMagic));
    if (found != std::string_view::npos) return offset + found;
  }
  return size_;
}

std::string_view ChunkIndex::bytes_at(std::uint64_t offset, std::size_t count) {
  buffer_.resize(std::min<std::uint64_t>(count, size_ - offset));
  file_.seek(offset);
  return {buffer_.data(), file_.read(buffer_)};
}

bool ChunkIndex::decode(Entry& entry, Batch& batch) {
  if (entry.is_damaged) return false;
  if (const auto header = parse_chunk_header(bytes_at(entry.offset, sizeof(ChunkHeader)))) {
    const std::size_t size = sizeof(ChunkHeader) + header->stored_size;
    const Chunk chunk{*header, bytes_at(entry.offset, size)};
    if (chunk.bytes.size() == size && checksum(chunk.stored()) == header->stored_checksum &&
        decoder_.decode(chunk, batch))
      return true;
  }
  entry.is_damaged = true;
  ++damage_.damaged_chunks;
  return false;
}

}  // namespace warptrace
