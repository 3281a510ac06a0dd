// The framing of a .wtr file, which is also what spools and remote links carry.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "trace/batch.h"

namespace warptrace {

constexpr std::uint16_t kFormatMajor = 1;
constexpr std::uint16_t kFormatMinor = 8;

constexpr std::string_view kFileMagic = "\x89WTR\r\n\x1a\n";
constexpr std::string_view kChunkMarker = "\xF1wtr\xC4\x9B\x07\xE3";

struct FileHeader {
  std::array<char, 8> magic;
  std::uint16_t major;
  std::uint16_t minor;
  std::uint32_t checksum;
};

std::string file_header_bytes(std::uint16_t major = kFormatMajor,
                              std::uint16_t minor = kFormatMinor);

// The header that `bytes` starts with, if it is whole and intact.
std::optional<FileHeader> parse_file_header(std::string_view bytes);
// Throws Error for a newer major version.
void require_known_format(const FileHeader& header);

struct ChunkHeader {
  static constexpr std::uint32_t kLast = 1;
  static constexpr std::uint32_t kDescribes = 2;  // see Batch::describes
  static constexpr std::uint32_t kHasTensors = 4;
  static constexpr std::uint32_t kKeyframe = 8;  // see Batch::keyframe_time
  static constexpr std::uint32_t kLargestPayload = 256U << 20;

  std::array<char, 8> marker;
  std::uint32_t stored_size;
  std::uint32_t payload_size;
  SourceId source;
  std::uint32_t sequence;
  std::uint32_t flags;
  Time first_time;  // later than last_time if the chunk holds no times
  Time last_time;
  std::uint64_t stored_checksum;
  std::uint64_t header_checksum;

  bool has(std::uint32_t flag) const { return (flags & flag) != 0; }
};

static_assert(sizeof(FileHeader) == 16 && sizeof(ChunkHeader) == 64);

std::optional<ChunkHeader> parse_chunk_header(std::string_view bytes);
std::uint64_t checksum(std::string_view bytes);

// Puts a header in front of compressed bytes, filling in the marker, stored size and checksums.
std::string frame_chunk(ChunkHeader header, std::string_view stored);

// A whole chunk whose checksums hold.
struct Chunk {
  ChunkHeader header;
  std::string_view bytes;  // header included

  std::string_view stored() const { return bytes.substr(sizeof header); }
};

class ChunkEncoder {
 public:
  ChunkEncoder();
  ChunkEncoder(const ChunkEncoder&) = delete;
  ChunkEncoder& operator=(const ChunkEncoder&) = delete;
  ~ChunkEncoder();

  // Reorders the batch's events to suit the compressor.
  std::string encode(Batch& batch);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

class ChunkDecoder {
 public:
  ChunkDecoder();
  ChunkDecoder(const ChunkDecoder&) = delete;
  ChunkDecoder& operator=(const ChunkDecoder&) = delete;
  ~ChunkDecoder();

  // Replaces the content of `batch`. False if the chunk is malformed.
  bool decode(const Chunk& chunk, Batch& batch);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace warptrace
