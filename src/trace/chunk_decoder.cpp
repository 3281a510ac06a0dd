#include <zstd.h>

#include "base/pages.h"
#include "trace/bytes.h"
#include "trace/chunk.h"
#include "trace/payload.h"

namespace warptrace {

struct ChunkDecoder::State {
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> zstd{ZSTD_createDCtx(), ZSTD_freeDCtx};
  Pages payload;  // a size that the header only claims takes no memory
  PayloadScratch scratch;
};

ChunkDecoder::ChunkDecoder() : state_(std::make_unique<State>()) {
  if (!state_->zstd) throw std::bad_alloc();
}

ChunkDecoder::~ChunkDecoder() = default;

bool ChunkDecoder::decode(const Chunk& chunk, Batch& batch) {
  batch.clear();
  batch.source = chunk.header.source;
  batch.sequence = chunk.header.sequence;
  batch.last = chunk.header.has(ChunkHeader::kLast);
  if (chunk.header.has(ChunkHeader::kKeyframe)) batch.keyframe_time = chunk.header.last_time;

  Pages& payload = state_->payload;
  const std::size_t size = chunk.header.payload_size;
  if (size > payload.size()) payload.grow(size);
  if (ZSTD_decompressDCtx(state_->zstd.get(), payload.data(), size, chunk.stored().data(),
                          chunk.stored().size()) != size) {
    return false;
  }
  try {
    decode_payload({static_cast<const char*>(payload.data()), size}, batch, state_->scratch);
    return true;
  } catch (const MalformedChunk&) {
    return false;
  }
}

}  // namespace warptrace
