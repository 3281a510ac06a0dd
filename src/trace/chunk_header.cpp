#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstring>

#include "base/error.h"
#include "base/text.h"
#include "trace/chunk.h"

namespace warptrace {
namespace {

template <class Header>
std::string_view bytes_of(const Header& header) {
  return {reinterpret_cast<const char*>(&header), sizeof header};
}

std::uint32_t own_checksum(const FileHeader& header) {
  return static_cast<std::uint32_t>(
      checksum(bytes_of(header).substr(0, offsetof(FileHeader, checksum))));
}

std::uint64_t own_checksum(const ChunkHeader& header) {
  return checksum(bytes_of(header).substr(0, offsetof(ChunkHeader, header_checksum)));
}

template <class Header>
std::optional<Header> header_behind(std::string_view marker, std::string_view bytes) {
  if (bytes.size() < sizeof(Header) || !bytes.starts_with(marker)) return std::nullopt;
  Header header{};
  std::memcpy(&header, bytes.data(), sizeof header);
  return header;
}

}  // namespace

std::uint64_t checksum(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

std::string file_header_bytes(std::uint16_t major, std::uint16_t minor) {
  FileHeader header{.magic = {}, .major = major, .minor = minor, .checksum = 0};
  kFileMagic.copy(header.magic.data(), header.magic.size());
  header.checksum = own_checksum(header);
  return std::string(bytes_of(header));
}

std::optional<FileHeader> parse_file_header(std::string_view bytes) {
  const auto header = header_behind<FileHeader>(kFileMagic, bytes);
  return header && header->checksum == own_checksum(*header) ? header : std::nullopt;
}

void require_known_format(const FileHeader& header) {
  if (header.major <= kFormatMajor) return;
  throw Error(concat("it is in .wtr format ", header.major, ".", header.minor,
                     ", and this warptrace reads format ", kFormatMajor),
              "Open it with a newer warptrace.");
}

std::optional<ChunkHeader> parse_chunk_header(std::string_view bytes) {
  const auto header = header_behind<ChunkHeader>(kChunkMarker, bytes);
  const bool intact = header && header->header_checksum == own_checksum(*header) &&
                      header->stored_size <= ChunkHeader::kLargestPayload &&
                      header->payload_size <= ChunkHeader::kLargestPayload;
  return intact ? header : std::nullopt;
}

std::string frame_chunk(ChunkHeader header, std::string_view stored) {
  kChunkMarker.copy(header.marker.data(), header.marker.size());
  header.stored_size = static_cast<std::uint32_t>(stored.size());
  header.stored_checksum = checksum(stored);
  header.header_checksum = own_checksum(header);
  return std::string(bytes_of(header)).append(stored);
}

}  // namespace warptrace
