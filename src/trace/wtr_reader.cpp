#include "trace/wtr_reader.h"

#include <array>
#include <functional>
#include <future>

#include "base/text.h"
#include "trace/chunk_scanner.h"
#include "trace/trace_builder.h"

namespace warptrace {
namespace {

constexpr std::size_t kReadSize = std::size_t{1} << 20;

// Stores a large batch on another thread while the next one is decoded.
class BatchPipeline {
 public:
  explicit BatchPipeline(BatchSink& sink) : sink_(sink) {}

  Batch& next() { return batches_[turn_]; }

  void send() {
    constexpr std::size_t kWorthAThread = 10'000;
    finish();
    if (next().event_count() < kWorthAThread) return sink_.add(next());
    storing_ = std::async([this, &batch = next()] { sink_.add(batch); });
    turn_ = 1 - turn_;
  }

  void finish() {
    if (storing_.valid()) storing_.get();
  }

 private:
  BatchSink& sink_;
  std::array<Batch, 2> batches_;
  std::size_t turn_ = 0;
  std::future<void> storing_;
};

Trace read_pieces(const std::function<std::string_view()>& next_piece) {
  TraceBuilder builder;
  read_wtr(next_piece, builder);
  return std::move(builder).finish();
}

}  // namespace

void read_wtr(const std::function<std::string_view()>& next_piece, BatchSink& sink) {
  std::string_view piece = next_piece();
  if (piece.empty()) throw Error("it is empty", "Record the program again.");
  if (!looks_like_wtr(piece)) {
    throw Error("it is not a warptrace recording", "Make one with: warptrace record -- PROGRAM");
  }

  ChunkScanner scanner;
  ChunkDecoder decoder;
  BatchPipeline pipeline(sink);
  std::uint64_t malformed = 0;
  bool any_chunk = false;
  for (;; piece = next_piece()) {
    piece.empty() ? scanner.finish() : scanner.append(piece);
    while (const std::optional<Chunk> chunk = scanner.next()) {
      if (decoder.decode(*chunk, pipeline.next())) {
        pipeline.send();
        any_chunk = true;
      } else {
        ++malformed;
      }
    }
    if (piece.empty()) break;
  }
  pipeline.finish();
  sink.damage().damaged_chunks += malformed + scanner.damaged_chunks();
  sink.damage().cut |= scanner.is_cut() || !any_chunk;
}

bool looks_like_wtr(std::string_view start) {
  if (start.size() < kFileMagic.size()) return !start.empty() && kFileMagic.starts_with(start);
  if (start.starts_with(kFileMagic)) return true;
  // The start may be what is damaged. A header further in is not enough where it would make an
  // archive that holds a recording pass for one.
  const std::size_t marker = start.find(kChunkMarker);
  return marker != std::string_view::npos && parse_chunk_header(start.substr(marker)) &&
         !contains(start.substr(0, marker), kFileMagic);
}

Trace read_wtr(File& file) {
  std::string buffer(kReadSize, '\0');
  try {
    return read_pieces([&] { return std::string_view(buffer.data(), file.read(buffer)); });
  } catch (const FileError&) {
    throw;
  } catch (const Error& error) {
    throw Error(concat("cannot read ", file.path(), ": ", error.what()), error.fix());
  }
}

Trace read_wtr(std::string_view bytes) {
  return read_pieces([&] {
    const std::string_view piece = bytes.substr(0, kReadSize);
    bytes.remove_prefix(piece.size());
    return piece;
  });
}

}  // namespace warptrace
