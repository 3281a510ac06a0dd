// A .wtr file as a large one is read: by its index, in windows and in pieces. Checksums would stop
// nearly every mutation, so they are made right first.
#include <cstring>

#include "base/temporary_directory.h"
#include "loader/piece_reader.h"
#include "use_trace.h"
#include "view/overview.h"

namespace warptrace {
namespace {

std::string with_right_checksums(std::string bytes) {
  for (std::size_t at = bytes.find(kChunkMarker); at != std::string::npos;
       at = bytes.find(kChunkMarker, at + 1)) {
    ChunkHeader header{};
    if (bytes.size() - at < sizeof header) break;
    std::memcpy(&header, bytes.data() + at, sizeof header);
    if (bytes.size() - at - sizeof header < header.stored_size) continue;
    const std::string chunk =
        frame_chunk(header, bytes.substr(at + sizeof header, header.stored_size));
    bytes.replace(at, chunk.size(), chunk);
  }
  return bytes;
}

void read_in_pieces(const std::string& path) {
  PieceReader reader(path, {.bytes = 200'000});
  Overview overview(reader.recording().extent());
  json_report(
      reader.report({}, Depth::kCauses, {}, [&](const Piece& piece) { overview.add(piece); }));
  use_view(TraceView(std::move(overview).finish()));
  if (const std::optional<Trace> window = reader.read({kMillisecond, kSecond})) use_trace(*window);
}

}  // namespace
}  // namespace warptrace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warptrace;
  static const TemporaryDirectory folder;
  const std::string path = folder.path() + "/run.wtr";
  File file(path, File::Mode::kWrite);
  file.truncate(0);
  file.write(with_right_checksums({reinterpret_cast<const char*>(data), size}));
  try {
    read_in_pieces(path);
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
