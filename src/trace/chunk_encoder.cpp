#include <zstd.h>

#include <algorithm>

#include "base/error.h"
#include "base/merge_sort.h"
#include "base/text.h"
#include "trace/chunk.h"
#include "trace/payload.h"

namespace warptrace {
namespace {

// Most of the bytes are timing noise, on which higher levels gain little.
constexpr int kCompressionLevel = 1;
// A shorter stretch does not pay for an entropy table of its own.
constexpr std::size_t kShortestBlock = 512;

// One stream or thread after the other, each in time order, makes the gaps and the id steps small.
template <class Row>
void group_by(std::vector<Row>& rows, Index Row::* owner) {
  sort_nearly_sorted(rows, [owner](const Row& row) { return std::pair(row.*owner, row.start); });
}

ChunkHeader header_for(const Batch& batch) {
  ChunkHeader header{};
  header.source = batch.source;
  header.sequence = batch.sequence;
  header.flags = (batch.last ? ChunkHeader::kLast : 0) |
                 (batch.describes() ? ChunkHeader::kDescribes : 0) |
                 (batch.tensor_allocations.empty() ? 0 : ChunkHeader::kHasTensors) |
                 (batch.keyframe_time ? ChunkHeader::kKeyframe : 0);
  const Interval span = batch.keyframe_time ? Interval{*batch.keyframe_time, *batch.keyframe_time}
                                            : batch.time_span();
  header.first_time = span.start;
  header.last_time = span.end;
  return header;
}

}  // namespace

struct ChunkEncoder::State {
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> zstd{ZSTD_createCCtx(), ZSTD_freeCCtx};
  PayloadScratch scratch;
  Encoded payload;
  std::string stored;

  std::string_view compress() {
    if (!zstd) throw std::bad_alloc();
    ZSTD_CCtx_reset(zstd.get(), ZSTD_reset_session_only);
    ZSTD_CCtx_setParameter(zstd.get(), ZSTD_c_compressionLevel, kCompressionLevel);
    ZSTD_CCtx_setPledgedSrcSize(zstd.get(), payload.bytes.size());
    stored.resize(ZSTD_compressBound(payload.bytes.size()) + 8 * payload.breaks.size());
    ZSTD_outBuffer out{stored.data(), stored.size(), 0};
    ZSTD_inBuffer in{payload.bytes.data(), 0, 0};
    const auto compress_up_to = [&](std::size_t end, ZSTD_EndDirective directive) {
      in.size = end;
      const std::size_t left = ZSTD_compressStream2(zstd.get(), &out, &in, directive);
      if (left != 0) throw Error(concat("cannot compress a chunk: ", ZSTD_getErrorName(left)));
    };
    for (const std::size_t at : payload.breaks) {
      if (at - in.pos >= kShortestBlock) compress_up_to(at, ZSTD_e_flush);
    }
    compress_up_to(payload.bytes.size(), ZSTD_e_end);
    return {stored.data(), out.pos};
  }
};

ChunkEncoder::ChunkEncoder() : state_(std::make_unique<State>()) {}
ChunkEncoder::~ChunkEncoder() = default;

std::string ChunkEncoder::encode(Batch& batch) {
  group_by(batch.operations, &Operation::stream);
  group_by(batch.calls, &Call::thread);
  group_by(batch.stack_samples, &StackSample::thread);
  state_->payload.clear();
  encode_payload(batch, state_->payload, state_->scratch);
  if (state_->payload.bytes.size() > ChunkHeader::kLargestPayload / 2) {
    throw Error("a batch is too large for one chunk");
  }
  ChunkHeader header = header_for(batch);
  header.payload_size = static_cast<std::uint32_t>(state_->payload.bytes.size());
  return frame_chunk(header, state_->compress());
}

}  // namespace warptrace
